from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.validators import RegexValidator, validate_email

from agentrun_web.connections.models import Connection, Tool
from agentrun_web.connections.secrets import unseal
from agentrun_web.language.codec import JsonObject
from agentrun_web.notifications.channels import message_tool
from agentrun_web.notifications.email import email_url, stored_password
from agentrun_web.notifications.models import Occasion, Subscription


def _secret_field(label: str, help_text: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, required=False, widget=widget, help_text=help_text)


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="For example: Finance team chat.")
    revision = forms.IntegerField(widget=forms.HiddenInput)
    occasions = forms.MultipleChoiceField(
        label="Send a notification when",
        choices=Occasion.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    queues = forms.MultipleChoiceField(
        label="Only for these queues",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Choose none to hear of every queue.",
    )
    tool = forms.CharField(
        label="Name of a new tool",
        required=False,
        help_text="Optional. For example send_email. Workflows send their own messages with it.",
    )

    where: tuple[str, ...]
    """The fields that say where messages go."""

    def __init__(self, sent: Any, channel: Connection, queues: list[str]) -> None:
        wishes: Mapping[str, Any] = (
            Subscription.objects.filter(channel_id=channel.pk).values().first() or {}
        )
        initial = {"name": channel.name, "revision": channel.revision, "occasions": Occasion.values}
        super().__init__(sent, initial=initial | dict(wishes) | channel.config.get("email", {}))
        self.channel = channel
        names = sorted({*queues, *self.initial.get("queues", [])})
        self.fields["queues"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]

    def sections(self) -> dict[str, list[forms.BoundField]]:
        about_cases = ("occasions", "queues", "to_members")
        parts = {
            "Where messages go": ("name", *self.where),
            "Notifications": about_cases,
            "For workflows": ("tool", "to_anyone"),
        }
        return {
            title: [self[name] for name in names if name in self.fields]
            for title, names in parts.items()
        }

    def fill_in(self) -> str | None:
        """Puts the answers on the channel, and returns its address; None keeps the stored one."""
        self.channel.name = self.cleaned_data["name"]
        self.channel.revision = self.cleaned_data["revision"]
        return self.cleaned_data.get("address") or None

    def wishes(self) -> JsonObject:
        return {
            "occasions": self.cleaned_data["occasions"],
            "queues": self.cleaned_data["queues"],
            "to_members": self.cleaned_data.get("to_members", False),
        }

    def new_tools(self) -> list[Tool]:
        name, to_anyone = self.cleaned_data["tool"], self.cleaned_data.get("to_anyone", False)
        return [message_tool(name, to_anyone=to_anyone)] if name else []


class ChatForm(ChannelForm):
    address = _secret_field(
        "Webhook address",
        "Paste the incoming webhook's address from Slack, Teams or Discord, or any Apprise URL. "
        "It is stored encrypted and never shown again.",
    )
    where = ("address",)

    def clean_address(self) -> str:
        if not self.cleaned_data["address"] and not self.channel.pk:
            raise forms.ValidationError("Paste the address that messages should go to.")
        return str(self.cleaned_data["address"])


class _Addresses(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        addresses: list[str] = super().clean(value).replace(";", " ").replace(",", " ").split()
        for address in addresses:
            try:
                validate_email(address)
            except forms.ValidationError:
                raise forms.ValidationError(f"{address} is not an email address.") from None
        return addresses


class EmailForm(ChannelForm):
    host = forms.CharField(
        label="Mail server",
        help_text="For example smtp.example.com.",
        validators=[RegexValidator(r"^[A-Za-z0-9.-]+\Z", "Give only the server's name.")],
    )
    port = forms.IntegerField(min_value=1, max_value=65535, initial=587)
    security = forms.ChoiceField(
        label="Encryption",
        choices=[
            ("starttls", "STARTTLS (usually port 587)"),
            ("ssl", "TLS (usually port 465)"),
            ("insecure", "None (only inside your own network)"),
        ],
    )
    user = forms.CharField(label="User name", required=False, help_text="If the server needs one.")
    password = _secret_field("Password", "It is stored encrypted and never shown again.")
    sender = forms.EmailField(label="From")
    recipients = _Addresses(label="To", help_text="One or more addresses, with commas between.")
    to_members = forms.BooleanField(
        label="Email the queue's members instead of the addresses above",
        required=False,
        help_text="Members enter their email address on their account page.",
    )
    to_anyone = forms.BooleanField(
        label="The new tool may write to any address",
        required=False,
        help_text="Otherwise it writes only to the addresses above.",
    )
    where = ("host", "port", "security", "user", "password", "sender", "recipients")

    def clean(self) -> None:
        if self.errors:
            return
        answers = self.cleaned_data
        answers["password"] = answers["password"] or stored_password(self.channel, answers)
        if answers["user"] and not answers["password"]:
            self.add_error("password", "Enter the password for this server and user name.")
        elif answers["password"] and not answers["user"]:
            self.add_error("user", "Enter the user name that goes with the password.")

    def fill_in(self) -> str | None:
        super().fill_in()
        server = {name: self.cleaned_data[name] for name in self.where if name != "password"}
        self.channel.config = {"email": server}
        url = email_url(server, self.cleaned_data["password"])
        # Sealing it anew would count as a change, and void the approvals given for its tools.
        return None if url == unseal(self.channel) else url
