"""Sign-in through an OpenID Connect provider.

The provider says who someone is; only an invitation lets them in. An identity is tied to a user
when they accept an invitation with it, or connect it while signed in. Email addresses are never
matched, as many providers let people choose their own.
"""

import logging
from typing import Any

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.conf import settings
from django.http import HttpRequest

from agentrun_web.accounts import invitations
from agentrun_web.accounts.digests import digest
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict, Forbidden, Refusal
from agentrun_web.storage.writer import write

logger = logging.getLogger(__name__)

PROVIDER_ID = "oidc"


class ProviderUnavailable(Refusal):
    status = 502
    title = "Single sign-on is not answering"


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: Any) -> Any:
        # A subject is unique only at its issuer: under another, "1001" is somebody else.
        issuer = sociallogin.provider.app.settings["server_url"]
        sociallogin.account.uid = f"{digest(issuer)[:12]} {sociallogin.account.uid}"
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # Kept in the session by the page that sent the person to the provider.
        purpose = sociallogin.state.get("data") or {}
        if purpose and sociallogin.is_existing:
            raise Conflict(f"This identity belongs to {sociallogin.user.username} already.")
        if "join" in purpose:
            sociallogin.user = write(
                lambda: _tie(sociallogin.account, invitations.accept(**purpose["join"]))
            )
        elif isinstance(user := request.user, User) and purpose.get("connect") == user.pk:
            sociallogin.user = write(lambda: _tie(sociallogin.account, user))
        elif not sociallogin.is_existing:
            raise Forbidden(
                "You have no account here yet. Ask an admin for an invitation. If you have a "
                f"password, sign in with it and connect {settings.SINGLE_SIGN_ON} to your account."
            )
        sociallogin.state["process"] = "login"

    def on_authentication_error(self, request: HttpRequest, provider: Any, **facts: Any) -> None:
        if facts.get("exception"):
            logger.warning("Single sign-on failed: %s", facts["exception"])
        if isinstance(facts.get("exception"), OSError):
            raise ProviderUnavailable(
                f"{settings.SINGLE_SIGN_ON} could not be reached. The server's log says why."
            )
        raise Forbidden(f"Signing in with {settings.SINGLE_SIGN_ON} did not finish. Try again.")


def is_connected(user: User) -> bool:
    return bool(SocialAccount.objects.filter(user=user).exists())


def disconnect(user: User) -> None:
    if not user.has_usable_password():
        raise Conflict("You have no password, so this is your only way to sign in.")

    def untie() -> None:
        if SocialAccount.objects.filter(user=user).delete()[0]:
            log.record(user.username, "user.identity_disconnected", user.username)

    write(untie)


def _tie(identity: SocialAccount, user: User) -> User:
    identity.user = user
    identity.save()
    log.record(user.username, "user.identity_connected", user.username, identity=identity.uid)
    return user
