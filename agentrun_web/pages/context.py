from django.http import HttpRequest

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.models import User


def rights(request: HttpRequest) -> dict[str, dict[str, bool]]:
    """Lets a template ask `may.author`, `may.read_runs` and so on."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {"may": {}}
    return {"may": {right.name.lower(): may(user, right) for right in Right}}
