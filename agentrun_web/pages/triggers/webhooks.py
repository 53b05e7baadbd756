"""Adding and changing a webhook, and its recent deliveries."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from agentrun_web.accounts.access import Right, require
from agentrun_web.language import codec
from agentrun_web.language.codec import pointer_step
from agentrun_web.pages.refusing import refusals_on
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.triggers.forms import SettingsForm, status_of
from agentrun_web.refusals import invalid
from agentrun_web.triggers import webhooks
from agentrun_web.triggers.fields import fields_of, input_schema
from agentrun_web.triggers.keeping import find_trigger, remove_trigger
from agentrun_web.triggers.models import Signing, Webhook
from agentrun_web.workflows.versions import find_workflow

_SETTINGS = ("name", "is_on", "signing", "signature_header", "id_path", "allows_repeats")
_FIELD_AT = {
    "/signalKey": "signal_key",
    "/signatureHeader": "signature_header",
    "/idPath": "id_path",
}
_SPARE_SIGNAL_FIELDS = 3


def _template(label: str, help_text: str = "", placeholder: str = "") -> forms.CharField:
    attributes = {"list": "payload-paths", "autocomplete": "off", "placeholder": placeholder}
    widget = forms.TextInput(attributes)
    return forms.CharField(label=label, required=False, help_text=help_text, widget=widget)


class WebhookForm(SettingsForm):
    name = forms.CharField(max_length=100, help_text="Such as the system that calls it.")
    action = forms.ChoiceField(
        label="A delivery",
        choices=[("start", "Starts a run"), ("signal", "Sends a signal to a run that waits")],
    )
    signal_key = _template(
        "The signal’s key", "The same text that the waiting step makes.", "paid-{invoice.id}"
    )
    signing = forms.ChoiceField(label="How the sender signs", choices=Signing.choices)
    signature_header = forms.CharField(
        label="The header that holds the signature", required=False, initial="X-Hub-Signature-256"
    )
    secret = forms.CharField(
        label="Signing secret",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="The same as in the sender’s settings. Leave it empty to keep the saved one.",
    )
    id_path = _template(
        "The value that tells deliveries apart",
        "If empty, the sender’s own delivery id does, or else the content.",
    )
    allows_repeats = forms.BooleanField(
        label="The same content with no id is a new delivery", required=False
    )
    is_on = forms.BooleanField(label="Switched on", required=False)

    def __init__(self, request: SignedInRequest, webhook: Webhook) -> None:
        stored = {name: getattr(webhook, name) for name in (*_SETTINGS, "signal_key")}
        stored = {name: value for name, value in stored.items() if value != ""}
        super().__init__(request, stored | {"action": "signal" if webhook.signal_key else "start"})
        mapping: dict[str, str] = codec.decode(webhook.mapping)
        fields = fields_of(input_schema(webhook.workflow))
        self._paths = {f"field_{at}": field.path for at, field in enumerate(fields)}
        for name, field in zip(self._paths, fields, strict=True):
            self.fields[name] = _template(field.label, placeholder=f"{{{field.path}}}")
            self.initial[name] = "" if webhook.signal_key else mapping.get(field.path)
        self.input_fields = [self[name] for name in self._paths]
        own = list(mapping.items()) if webhook.signal_key or not fields else []
        self.own_fields = []
        for at, (path, template) in enumerate(own + [("", "")] * _SPARE_SIGNAL_FIELDS):
            self.fields[f"own_{at}"] = forms.CharField(label="Field", required=False, initial=path)
            self.fields[f"own_{at}_value"] = _template("Value")
            self.initial[f"own_{at}_value"] = template
            self.own_fields.append((self[f"own_{at}"], self[f"own_{at}_value"]))

    def mapping(self) -> dict[str, str]:
        given = self.cleaned_data
        if given["action"] == "start" and self._paths:
            return {path: given[name] for name, path in self._paths.items()}
        pairs = [(given[path.name], given[value.name]) for path, value in self.own_fields]
        return {path: template or f"{{{path}}}" for path, template in pairs if path}

    def places(self) -> dict[str, str]:
        return {"/mapping" + pointer_step(path): name for name, path in self._paths.items()}


@never_cache
def edit(request: SignedInRequest, slug: str, webhook_id: str = "") -> HttpResponse:
    if webhook_id:
        webhook = find_trigger(Webhook, webhook_id, by=request.user)
    else:
        require(request.user, Right.AUTHOR)
        webhook = Webhook(workflow=find_workflow(slug, by=request.user))
    if "remove" in request.POST:
        remove_trigger(webhook, by=request.user)
        messages.success(request, "The webhook is removed.")
        return redirect("triggers", slug)
    if "renew" in request.POST and webhook_id:
        webhooks.renew_address(webhook, by=request.user)
        messages.success(request, "The address is new. Give it to the sender.")
        return redirect("webhook", slug, webhook.pk)
    form = WebhookForm(request, webhook)
    if form.is_valid():
        with refusals_on(form, _FIELD_AT | form.places()):
            _save(request, webhook, form)
            messages.success(request, "The webhook is saved.")
            return redirect("webhook", slug, webhook.pk)
    context = {"workflow": webhook.workflow, "form": form}
    if webhook_id:
        context |= {
            "webhook": webhook,
            "address": webhooks.address_of(webhook, by=request.user),
            "deliveries": webhook.deliveries.order_by("-pk"),
            "paths": [f"{{{path}}}" for path in codec.decode(webhook.seen_paths)],
        }
    return render(request, "triggers/webhook.html", context, status=status_of(form))


def _save(request: SignedInRequest, webhook: Webhook, form: WebhookForm) -> None:
    given = form.cleaned_data
    if given["action"] == "signal" and not given["signal_key"]:
        raise invalid("/signalKey", "Say which key the signal has.")
    for name in _SETTINGS:
        setattr(webhook, name, given[name])
    webhook.signal_key = given["signal_key"] if given["action"] == "signal" else ""
    webhooks.save_webhook(webhook, form.mapping(), by=request.user, secret=given["secret"])
