from django.http import HttpRequest

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.models import User


def rights(request: HttpRequest) -> dict[str, object]:
    """Lets a template ask `may.author`, `may.read_runs` and so on, and which `section` it is in."""
    user = getattr(request, "user", None)
    allowed = (
        {right.name.lower(): may(user, right) for right in Right} if isinstance(user, User) else {}
    )
    return {"may": allowed, "section": request.path.split("/")[1]}
