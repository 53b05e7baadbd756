from django.urls import include, path

from agentrun_web.api.health import health, metrics, readiness

_PAGES = [
    "home",
    "workflows",
    "evaluation",
    "triggers",
    "runs",
    "inbox",
    "settings",
    "people",
    "audit",
]

urlpatterns = [
    path("healthz", health),
    path("readyz", readiness),
    path("metrics", metrics),
    path("", include("agentrun_web.api.root")),
    path("", include("editor.urls")),
    *(path("", include(f"agentrun_web.pages.{area}.urls")) for area in _PAGES),
]

handler400 = "agentrun_web.pages.errors.bad_request"
handler404 = "agentrun_web.pages.errors.not_found"
