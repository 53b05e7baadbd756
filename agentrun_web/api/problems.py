"""Every error as an RFC 9457 problem document."""

import logging
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import BadRequest, RequestDataTooBig, SuspiciousOperation
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from ninja.errors import AuthenticationError, HttpError, ValidationError

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, pointer_step
from agentrun_web.refusals import Invalid, Refusal, invalid, issue

logger = logging.getLogger(__name__)


def problem(status: int, detail: str, **facts: Json) -> HttpResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    text = codec.encode(body | {"detail": detail} | facts)
    return HttpResponse(text, status=status, content_type="application/problem+json")


def explain(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    if isinstance(error, HttpError) and isinstance(error.__cause__, JsonError | RequestDataTooBig):
        error = error.__cause__
    match error:
        case Refusal():
            return problem(error.status, error.message, **error.facts)
        case JsonError():
            pointer = error.pointer.encode(errors="replace").decode()
            return explain(request, invalid(pointer, error.cause, "JSON_INVALID"))
        case ValidationError():
            return explain(request, Invalid(_issue(one) for one in error.errors))
        case RequestDataTooBig():
            return problem(413, f"The body is over {settings.MAX_BODY_BYTES // 2**20} MB.")
        case AuthenticationError():
            response = problem(401, "Send a valid API token as `Authorization: Bearer TOKEN`.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        case MultiPartParserError() | BadRequest() | SuspiciousOperation():
            return problem(400, f"The form cannot be read: {error}")
        case HttpError():
            return problem(error.status_code, error.message)
        case OperationalError():
            logger.warning("The database failed: %s", str(error).partition("\n")[0])
            response = problem(503, "The database cannot be used just now. Try again.")
            response["Retry-After"] = "5"
            return response
    # The route, since a webhook's own address is a secret.
    logger.exception("%s %s failed", request.method, getattr(request.resolver_match, "route", ""))
    return problem(500, "Something went wrong on the server. Its log has the details.")


def _issue(error: dict[str, Json]) -> dict[str, Json]:
    source, *place = error["loc"]
    if source == "body":
        # The first name is the endpoint's own parameter, which the caller never sees.
        return issue("".join(pointer_step(name) for name in place[1:]), error["msg"])
    return issue("", f"The {source} parameter {place[-1]}: {error['msg']}")


def no_such_endpoint(request: HttpRequest) -> HttpResponse:
    return problem(404, "There is no such endpoint. /api/v1/openapi.json lists them.")
