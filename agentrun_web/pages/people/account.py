"""A person's own email address, password and API tokens."""

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agentrun_web.accounts import passwords, single_sign_on, tokens, users
from agentrun_web.pages.people import forms
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Forbidden


def show(request: SignedInRequest, **shown: object) -> HttpResponse:
    user = request.user
    context = {
        "email_form": forms.Email(initial={"email": user.email}),
        "password_form": forms.ChangePassword(user=user),
        "token_form": forms.NewToken(
            user=user, initial={"workflows": request.GET.getlist("workflow")}
        ),
        "tokens": user.tokens.order_by("-pk"),
        "provider": settings.SINGLE_SIGN_ON,
        "connected": single_sign_on.is_connected(user),
    }
    return render(request, "people/account.html", context | shown)


@require_POST
def save_email(request: SignedInRequest) -> HttpResponse:
    form = forms.Email(request.POST)
    if not form.is_valid():
        return show(request, email_form=form)
    users.set_email(request.user, form.cleaned_data["email"])
    messages.success(request, "Your email address is saved.")
    return redirect("account")


@require_POST
def save_password(request: SignedInRequest) -> HttpResponse:
    if not request.user.has_usable_password():
        raise Forbidden("You sign in without a password. An admin can give you a link to set one.")
    form = forms.ChangePassword(request.POST, user=request.user)
    if form.is_valid():
        _check_current_password(request, form)
    if form.errors:
        return show(request, password_form=form)
    passwords.change_password(request.user, form.cleaned_data["password"])
    update_session_auth_hash(request, request.user)
    messages.success(request, "Your password is changed, and your other browsers are signed out.")
    return redirect("account")


def _check_current_password(request: SignedInRequest, form: forms.ChangePassword) -> None:
    """Counts as a sign-in attempt, so an unattended browser is no way round the throttle."""
    credentials = {"username": request.user.username, "password": form.cleaned_data["current"]}
    try:
        if not get_adapter().authenticate(request, **credentials):
            form.add_error("current", "That is not your current password.")
    except ValidationError as throttled:
        form.add_error("current", throttled)


@require_POST
@never_cache
def new_token(request: SignedInRequest) -> HttpResponse:
    form = forms.NewToken(request.POST, user=request.user)
    if not form.is_valid():
        return show(request, token_form=form)
    user, name = request.user, form.cleaned_data["name"]
    secret = tokens.create_token(
        user,
        name,
        by=user.username,
        expires_at=form.expires_at(),
        only_workflows=form.only_workflows(),
    )
    return show(request, new_token=secret)


@require_POST
def revoke(request: SignedInRequest, token_id: int) -> HttpResponse:
    token = tokens.revoke_token(token_id, by=request.user)
    messages.success(request, "The token is revoked.")
    return redirect("account") if token.user == request.user else redirect("person", token.user.pk)
