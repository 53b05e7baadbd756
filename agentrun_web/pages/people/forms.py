from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.password_validation import validate_password
from django.utils import timezone

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.models import Role, User
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import startable_workflows

_ROLE_MEANINGS = {
    Role.AUTHOR: "builds, tests, publishes and starts workflows, and reads their runs",
    Role.REVIEWER: "decides the cases in their queues",
    Role.AUDITOR: "reads and exports everything but secrets, and changes nothing",
    Role.ADMIN: "does everything, and manages people, tools, models and secrets",
}


def _password_field(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


def _email_field(help_text: str) -> forms.EmailField:
    return forms.EmailField(label="Email address", required=False, help_text=help_text)


class NewPassword(forms.Form):
    password = _password_field(
        "New password", "new-password", "At least 12 characters. A few unrelated words work well."
    )
    again = _password_field("Password again", "new-password")

    def __init__(self, *arguments: Any, user: User, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.user = user

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, self.user)
        return password

    def clean_again(self) -> str:
        if self.data.get("password") != self.data["again"]:
            raise forms.ValidationError("The two passwords differ.")
        return self.data["again"]  # type: ignore[no-any-return]


class ChangePassword(NewPassword):
    current = _password_field("Current password", "current-password")
    field_order = ["current"]


class Email(forms.Form):
    email = _email_field("Optional. Used to tell you about cases in your queues.")


class Profile(Email):
    name = UsernameField(
        label="User name",
        max_length=150,
        help_text="Others see it beside your decisions. Letters, digits and @ . + - _ only.",
    )
    field_order = ["name"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        User._meta.get_field("username").run_validators(name)
        if User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError("Someone has this name already.")
        return name


class Roles(forms.Form):
    roles = forms.MultipleChoiceField(
        choices=[(role.value, f"{role.label}: {does}") for role, does in _ROLE_MEANINGS.items()],
        initial=[Role.AUTHOR.value, Role.REVIEWER.value],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one role."},
    )


class Invite(Roles):
    email = _email_field("Optional. It shows who the invitation is for. Nothing is sent to it.")
    field_order = ["email"]


class NewToken(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=100)
    days = forms.TypedChoiceField(
        label="Expires",
        coerce=int,
        initial=90,
        choices=[
            (7, "In 7 days"),
            (30, "In 30 days"),
            (90, "In 90 days"),
            (365, "In a year"),
            (0, "Never"),
        ],
    )

    workflows = forms.MultipleChoiceField(
        label="Limit it to starting",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="It can then read the runs that it started, and do nothing else. "
        "With none ticked, it can do all that you can.",
    )

    def __init__(self, *arguments: Any, user: User, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if may(user, Right.START):
            startable = startable_workflows(user).filter(archived_at=None).order_by("title")
            self.fields["workflows"].choices = startable.values_list("slug", "title")  # type: ignore[attr-defined]
        else:
            del self.fields["workflows"]

    def only_workflows(self) -> dict[int, str]:
        chosen = Workflow.objects.filter(slug__in=self.cleaned_data.get("workflows", ()))
        return dict(chosen.values_list("pk", "slug"))

    def expires_at(self) -> datetime | None:
        days = self.cleaned_data["days"]
        return timezone.now() + timedelta(days=days) if days else None
