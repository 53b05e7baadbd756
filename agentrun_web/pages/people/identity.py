"""Going to the single sign-on provider, and coming back."""

from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.adapter import get_adapter
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.module_loading import import_string
from django.views.decorators.http import require_POST

from agentrun_web.accounts import single_sign_on
from agentrun_web.language.codec import JsonObject
from agentrun_web.pages.requests import SignedInRequest


def to_provider(request: HttpRequest, then: str | None, purpose: JsonObject) -> HttpResponse:
    provider = get_adapter().get_provider(request, single_sign_on.PROVIDER_ID)
    response: HttpResponse = provider.redirect(request, "login", then, purpose)
    return response


@login_not_required
@require_POST
def sign_in(request: HttpRequest) -> HttpResponse:
    return to_provider(request, get_next_redirect_url(request), {})


@login_not_required
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    view = import_string("allauth.socialaccount.providers.openid_connect.views.callback")
    response: HttpResponse = view(request, provider_id)
    return response


@require_POST
def connect(request: SignedInRequest) -> HttpResponse:
    return to_provider(request, reverse("account"), {"connect": request.user.pk})


@require_POST
def disconnect(request: SignedInRequest) -> HttpResponse:
    single_sign_on.disconnect(request.user)
    messages.success(request, "From now on you sign in with your password only.")
    return redirect("account")
