from django.urls import path, re_path
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from agentrun_web.api import problems
from agentrun_web.api.plumbing import Bearer, CodecParser, CodecRenderer

_AREAS = ["workflows", "backtests", "runs", "reviews", "signals", "tools", "files", "audit"]

api = NinjaAPI(
    title="AgentRun Web",
    version="1",
    auth=Bearer(),
    parser=CodecParser(),
    renderer=CodecRenderer(),
    docs_url=None,
)
for _error in (Exception, HttpError, ValidationError):
    api.add_exception_handler(_error, problems.explain)
for _area in _AREAS:
    api.add_router("", f"agentrun_web.api.{_area}.router", tags=[_area])

urlpatterns = [path("api/v1/", api.urls), re_path("^api/", problems.no_such_endpoint)]
