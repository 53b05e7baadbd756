"""How django-allauth signs people in and out here."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest, HttpResponse

from agentrun_web.accounts.access import ACCESS_CHANGED
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.refusals import Forbidden
from agentrun_web.storage import hub
from agentrun_web.storage.writer import write


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That user name and password do not match.",
        "too_many_login_attempts": "Too many failed attempts. Wait five minutes and try again.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        raise Forbidden("This account has been deactivated. An admin can reactivate it.")

    def add_message(self, *arguments: Any, **options: Any) -> None:
        """The page that follows shows well enough that someone has signed in or out."""

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        self._record(request, user.username, "user.signed_in")

    def logout(self, request: HttpRequest) -> None:
        name = request.user.get_username()
        super().logout(request)
        self._record(request, name, "user.signed_out")
        hub.announce(ACCESS_CHANGED)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        # A name that is nobody's is not recorded: it is often a password in the wrong field.
        if user := User.objects.filter(username__iexact=credentials.get("username")).first():
            self._record(request, user.username, "user.sign_in_failed")

    def forget_failures(self, request: HttpRequest, user: User) -> None:
        self._delete_login_attempts_cached_email(request, username=user.username)

    def _record(self, request: HttpRequest, name: str, action: str) -> None:
        address = self.get_client_ip(request)
        write(lambda: log.record(name, action, name, address=address))
