"""The pages for people who are not signed in."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.forms import LoginForm
from allauth.account.views import LoginView
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from agentrun_web.accounts import invitations, passwords
from agentrun_web.accounts.digests import digest
from agentrun_web.accounts.models import User
from agentrun_web.pages.people import forms
from agentrun_web.pages.people.identity import to_provider


class _SignInForm(LoginForm):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["login"].label = "User name"
        self.fields["login"].widget.attrs["autofocus"] = True
        for field in self.fields.values():
            del field.widget.attrs["placeholder"]


class SignIn(LoginView):  # type: ignore[misc]
    form_class = _SignInForm
    extra_context = {"provider": settings.SINGLE_SIGN_ON}


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find_invitation(digest(secret))
    with_provider = bool(settings.SINGLE_SIGN_ON) and "with_provider" in request.POST
    sent = request.POST or None
    profile = forms.Profile(sent, initial={"email": invitation.email})
    newcomer = User(username=request.POST.get("name", ""))
    password = forms.NewPassword(None if with_provider else sent, user=newcomer)
    password.fields["password"].label = "Password"
    if profile.is_valid():
        details = {"link_digest": invitation.digest, **profile.cleaned_data}
        if with_provider:
            return to_provider(request, None, {"join": details | {"password": None}})
        if password.is_valid():
            chosen = password.cleaned_data["password"]
            get_adapter().login(request, invitations.accept(**details, password=chosen))
            return redirect("home")
    context = {
        "invitation": invitation,
        "profile": profile,
        "password": password,
        "provider": settings.SINGLE_SIGN_ON,
    }
    return render(request, "account/join.html", context)


@login_not_required
@never_cache
def new_password(request: HttpRequest, secret: str) -> HttpResponse:
    form = forms.NewPassword(request.POST or None, user=passwords.user_of_reset_link(secret))
    if form.is_valid():
        user = passwords.reset_password(secret, form.cleaned_data["password"])
        get_adapter().forget_failures(request, user)
        get_adapter().login(request, user)
        return redirect("home")
    return render(request, "account/new_password.html", {"form": form})
