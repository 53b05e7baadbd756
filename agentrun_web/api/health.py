"""What a load balancer and a monitor ask."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.tokens import user_of_token
from agentrun_web.api.problems import problem
from agentrun_web.storage import writer
from agentrun_web.storage.models import live_workers

_READY_WITHIN_S = 3


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    """The process is alive. It asks no database, since a restart would not mend one."""
    return JsonResponse({"status": "ok"})


@login_not_required
def readiness(request: HttpRequest) -> JsonResponse:
    """A change would be taken now."""
    asking = writer.submit(live_workers().count, alongside=True)
    try:
        workers = asking.result(_READY_WITHIN_S)
    except (Error, TimeoutError):
        asking.cancel()
        return JsonResponse({"status": "The database does not answer."}, status=503)
    return JsonResponse({"status": "ok", "workers": workers if settings.ON_POSTGRES else 1})


@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    from agentrun_web.api.metrics import exposition

    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not (user := user_of_token(token)):
        response = problem(401, "Send an auditor's API token as `Authorization: Bearer TOKEN`.")
        response["WWW-Authenticate"] = "Bearer"
        return response
    if not may(user, Right.AUDIT):
        return problem(403, "Only auditors and admins may read the metrics.")
    return exposition()
