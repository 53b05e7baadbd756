"""Serving an uploaded file so that nothing in it can run on our origin."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agentrun_web.adapters.attachments import IMAGES, PDF
from agentrun_web.runs.models import File


def file_response(file: File) -> HttpResponse:
    is_shown = file.type in (PDF, *IMAGES)
    # Browsers show a PDF in a viewer of another origin, which a sandbox would switch off.
    sandbox = "" if file.type == PDF else "; sandbox"
    headers = {
        "Content-Disposition": content_disposition_header(not is_shown, file.name) or "",
        "Content-Security-Policy": f"default-src 'none'; frame-ancestors 'self'{sandbox}",
        "X-Content-Type-Options": "nosniff",
        "X-Frame-Options": "SAMEORIGIN",
        "Cache-Control": "private, no-store",
    }
    content_type = file.type if is_shown else "application/octet-stream"
    return HttpResponse(bytes(file.content), content_type=content_type, headers=headers)
