from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from ninja.errors import HttpError, ValidationError

from agentrun_web.api import problems
from agentrun_web.api.describing import DescribedApi
from agentrun_web.api.plumbing import Bearer, CodecParser, CodecRenderer

_AREAS = [
    "runs",
    "reviews",
    "workflows",
    "versions",
    "backtests",
    "batches",
    "signals",
    "files",
    "webhooks",
    "schedules",
    "callbacks",
    "tools",
    "audit",
]
_ABOUT = """
Make a token under **Account**, and send it as `Authorization: Bearer TOKEN`.
Lists are `{items, next}`, and errors are RFC 9457 problem documents.
`/ws/runs/{id}?after=SEQ` streams a run's events, and `/mcp` offers workflows to agents.
"""
_DOCS_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"

api = DescribedApi(
    title="AgentRun Web",
    version="1",
    description=_ABOUT,
    auth=Bearer(),
    parser=CodecParser(),
    renderer=CodecRenderer(),
    docs_url=None,
)
for _error in (Exception, HttpError, ValidationError):
    api.add_exception_handler(_error, problems.explain)
for _area in _AREAS:
    api.add_router("", f"agentrun_web.api.{_area}.router", tags=[_area])


def docs(request: HttpRequest) -> HttpResponse:
    response = render(request, "api/docs.html")
    response["Content-Security-Policy"] = _DOCS_POLICY
    return response


urlpatterns = [
    path("api/v1/docs", docs, name="api-docs"),
    path("api/v1/", problems.no_such_endpoint),
    path("api/v1/", api.urls),
    re_path("^api/", problems.no_such_endpoint),
]
