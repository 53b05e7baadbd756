"""Django's own refusals, as pages that say what to do."""

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def _page(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    return render(
        request, "refusal.html", {"refusal": {"title": title, "message": message}}, status=status
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 404, "Not found", "There is no page at this address.")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        message = "This server does not know itself by that name. Set AGENTRUN_PUBLIC_URL to it."
    else:
        size, fields = settings.MAX_BODY_BYTES // 2**20, settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
        limits = f"{size} MB or {fields:,} fields"
        message = f"The request is malformed, or holds more than {limits}."
    return _page(request, 400, "This request cannot be read", message)


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "Go back, reload the page and send it again. Behind a proxy, check AGENTRUN_PUBLIC_URL."
    )
    return _page(request, 403, "This form has expired", message)
