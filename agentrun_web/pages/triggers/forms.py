"""The forms check little themselves: the functions that save say what is wrong, and where."""

from collections.abc import Mapping
from typing import Any

from django import forms

from agentrun_web.accounts.access import Right, may
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.triggers.offers import LONGEST_DESCRIPTION


class SettingsForm(forms.Form):
    """Those who may only read see it switched off."""

    def __init__(self, request: SignedInRequest, initial: Mapping[str, Any]) -> None:
        super().__init__(request.POST if request.method == "POST" else None, initial=dict(initial))
        self.is_editable = may(request.user, Right.AUTHOR)


def status_of(form: forms.Form) -> int:
    return 422 if form.errors else 200


class ReferenceForm(SettingsForm):
    pattern = forms.CharField(
        label="Make each run’s reference like this",
        required=False,
        help_text="Put the input’s fields in curly brackets. Leave it empty for no reference.",
        widget=forms.TextInput({"autocomplete": "off", "data-takes-fields": True}),
    )
    is_unique = forms.BooleanField(
        label="Take each reference only once",
        required=False,
        help_text="A second run with it is refused, however it arrives. Letter case and extra "
        "spaces make no difference. Tests do not count.",
    )


class OfferForm(SettingsForm):
    is_offered = forms.BooleanField(label="Offer this workflow to agents", required=False)
    description = forms.CharField(
        label="What it does, and when to use it",
        required=False,
        max_length=LONGEST_DESCRIPTION,
        widget=forms.Textarea({"rows": 3}),
        help_text="An agent chooses its tools by these words.",
    )


class ReceiverForm(SettingsForm):
    name = forms.CharField(max_length=100, help_text="Authors choose it by this name.")
    url = forms.CharField(
        label="Address", widget=forms.TextInput({"placeholder": "https://erp.example.com/events"})
    )
