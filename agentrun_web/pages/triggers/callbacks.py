"""The addresses that an admin allows, and each workflow's callbacks to them."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from agentrun_web.accounts.access import Right, require
from agentrun_web.adapters.tools.addresses import origin_of
from agentrun_web.pages.refusing import refusals_on
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.triggers.forms import ReceiverForm, status_of
from agentrun_web.triggers import callbacks
from agentrun_web.triggers.models import Occasion, Receiver
from agentrun_web.workflows.versions import find_workflow

_LISTED = 50


def of_workflow(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    if request.method == "POST":
        if message_id := request.POST.get("resend"):
            callbacks.resend(message_id, by=request.user)
            messages.success(request, "It is being sent again.")
        else:
            wanted = [(to, one) for one in Occasion for to in request.POST.getlist(one.value)]
            callbacks.set_callbacks(workflow, wanted, by=request.user)
            messages.success(request, "The callbacks are saved.")
        return redirect(request.get_full_path())
    chosen = set(workflow.callbacks.values_list("receiver_id", "occasion"))
    sent = callbacks.messages(request.user).filter(run__workflow=workflow)
    context = {
        "workflow": workflow,
        "receivers": [
            (receiver, [(one, (receiver.pk, one.value) in chosen) for one in Occasion])
            for receiver in callbacks.receivers(request.user)
        ],
        "sent": (sent.exclude(problem="") if "undelivered" in request.GET else sent)[:_LISTED],
        "only_undelivered": "undelivered" in request.GET,
    }
    return render(request, "triggers/callbacks.html", context)


@never_cache
def receivers(request: SignedInRequest, receiver_id: str = "") -> HttpResponse:
    require(request.user, Right.ADMINISTER if receiver_id else Right.AUDIT)
    receiver = callbacks.find_receiver(receiver_id, by=request.user) if receiver_id else Receiver()
    if "remove" in request.POST:
        callbacks.remove_receiver(receiver, by=request.user)
        messages.success(request, "The address is removed.")
        return redirect("receivers")
    form, secret = ReceiverForm(request, {"name": receiver.name, "url": receiver.url}), None
    if form.is_valid():
        with refusals_on(form):
            receiver.name, receiver.url = form.cleaned_data["name"], form.cleaned_data["url"]
            renew = "renew" in request.POST
            secret = callbacks.save_receiver(receiver, by=request.user, renew_secret=renew)
            if not secret:
                messages.success(request, "The address is saved.")
                return redirect("receivers")
    allowed = callbacks.receivers(request.user).prefetch_related("callbacks__workflow")
    context = {
        "tab": "callbacks",
        "form": form,
        "receiver": receiver if receiver_id or secret else None,
        "secret": secret,
        "rows": [
            (one, origin_of(one.url), {use.workflow: None for use in one.callbacks.all()})
            for one in allowed
        ],
    }
    return render(request, "triggers/receivers.html", context, status=status_of(form))
