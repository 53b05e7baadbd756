"""Who has an account. Auditors may look; admins invite, give roles and deactivate."""

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agentrun_web.accounts import invitations, passwords, single_sign_on, users
from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import Invitation, Role, User
from agentrun_web.pages.people import forms
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Conflict

_PAGE_SIZE = 100


def people(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUDIT)
    wanted = request.GET.get("q", "").strip()
    found = User.objects.filter(Q(username__icontains=wanted) | Q(email__icontains=wanted))
    pages = Paginator(found.order_by("-is_active", Lower("username")), _PAGE_SIZE)
    invited = Invitation.objects.exclude(invited_by=None).select_related("invited_by")
    context = {
        "page": pages.get_page(request.GET.get("page")),
        "wanted": wanted,
        "invitations": invited.order_by("-pk"),
    }
    return render(request, "people/list.html", context)


@never_cache
def invite(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    form = forms.Invite(request.POST or None)
    link = ""
    if form.is_valid():
        link = _address(invitations.invite(**form.cleaned_data, by=request.user))
    return render(request, "people/invite.html", {"form": form, "link": link})


@require_POST
def withdraw(request: SignedInRequest, invitation_id: int) -> HttpResponse:
    invitations.withdraw_invitation(invitation_id, by=request.user)
    messages.success(request, "The invitation is withdrawn, and its link no longer works.")
    return redirect("people")


def person(request: SignedInRequest, user_id: int) -> HttpResponse:
    if request.method != "POST":
        require(request.user, Right.AUDIT)
        return _show(request, user_id)
    require(request.user, Right.ADMINISTER)
    form = forms.Roles(request.POST)
    if form.is_valid():
        try:
            users.set_roles(user_id, form.cleaned_data["roles"], by=request.user)
        except Conflict as refusal:
            form.add_error("roles", refusal.message)
    if form.errors:
        return _show(request, user_id, form=form)
    messages.success(request, "The roles are saved, and apply at once.")
    stepped_down = user_id == request.user.pk and Role.ADMIN not in form.cleaned_data["roles"]
    return redirect("account") if stepped_down else redirect("person", user_id)


@require_POST
def deactivate(request: SignedInRequest, user_id: int) -> HttpResponse:
    try:
        users.deactivate(user_id, by=request.user)
    except Conflict as refusal:
        messages.error(request, refusal.message)
    return redirect("person", user_id)


@require_POST
def reactivate(request: SignedInRequest, user_id: int) -> HttpResponse:
    users.reactivate(user_id, by=request.user)
    messages.success(request, "They can sign in again.")
    return redirect("person", user_id)


@require_POST
@never_cache
def password_link(request: SignedInRequest, user_id: int) -> HttpResponse:
    link = passwords.reset_link(user_id, by=request.user)
    return _show(request, user_id, link=_address(link))


def _show(request: SignedInRequest, user_id: int, **shown: object) -> HttpResponse:
    user = users.find_user(user_id)
    context = {
        "person": user,
        "form": forms.Roles(initial={"roles": user.roles}),
        "tokens": user.tokens.order_by("-pk"),
        "connected": single_sign_on.is_connected(user),
    }
    return render(request, "people/person.html", context | shown)


def _address(path: str) -> str:
    return f"{settings.PUBLIC_URL}{path}"
