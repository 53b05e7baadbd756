from django.http import HttpRequest

from agentrun_web.accounts.models import User


class SignedInRequest(HttpRequest):
    """Every page needs a signed-in user, unless it is marked `login_not_required`."""

    user: User
