import re

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentrun_web.accounts.access import Right, require
from agentrun_web.connections.procedures import fingerprint, read_procedures, save_procedures
from agentrun_web.pages.refusing import refusals_on
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.settings.fields import code_area

_EXAMPLE = "## Refunds\n\nRefund up to 50 without asking. Above that, check the order first."


class ProceduresForm(forms.Form):
    text = forms.CharField(
        label="Procedures, in Markdown",
        required=False,
        widget=code_area(22, _EXAMPLE),
        help_text="A line that starts with ## begins a section.",
    )
    based_on = forms.CharField(widget=forms.HiddenInput)


def procedures(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.ADMINISTER if request.method == "POST" else Right.AUDIT)
    text = read_procedures()
    form = ProceduresForm(
        request.POST or None, initial={"text": text, "based_on": fingerprint(text)}
    )
    if form.is_valid():
        with refusals_on(form):
            save_procedures(**form.cleaned_data, by=request.user)
            messages.success(request, "Saved. Runs that have begun keep the text they began with.")
            return redirect("procedures")
    sections = re.findall(r"^## +(.+)$", text, re.MULTILINE)
    context = {"tab": "procedures", "form": form, "sections": sections}
    return render(request, "settings/procedures.html", context)
