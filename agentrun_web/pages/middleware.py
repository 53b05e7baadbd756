from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from agentrun_web.refusals import Refusal

_POLICY = "; ".join(
    [
        "default-src 'self'",
        "img-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "frame-ancestors 'none'",
    ]
)


class ContentSecurityPolicyMiddleware(MiddlewareMixin):
    """A view that needs another policy sets the header itself."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", _POLICY)
        return response


class CompressedAssetsMiddleware(GZipMiddleware):
    """Scripts and styles only: a compressed page's length can give away a secret in it."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        is_code = request.path.startswith("/static/") and request.path.endswith((".js", ".css"))
        if not is_code or response.status_code != 200:
            return response
        del response["ETag"]  # WhiteNoise would not know it once weakened, and goes by the date
        return super().process_response(request, response)


class RefusalMiddleware(MiddlewareMixin):
    """Shows a refusal that a view did not handle as a page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        return render(request, "refusal.html", {"refusal": error}, status=error.status)
