"""JSON in and out for the editor's own endpoints, through the one codec."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from pydantic import BaseModel, ConfigDict, ValidationError

from agentrun_web.accounts.access import Right, require
from agentrun_web.api.problems import explain
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject, pointer_step
from agentrun_web.language.document import unwrap_document
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Invalid, Refusal, invalid, issue

_LARGEST_IMPORT_MB = 8


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


B = TypeVar("B", bound=Body)


def endpoint(
    method: str, right: Right = Right.AUTHOR
) -> Callable[[Callable[..., Json]], Callable[..., HttpResponse]]:
    def decorate(answer: Callable[..., Json]) -> Callable[..., HttpResponse]:
        @wraps(answer)
        def view(request: SignedInRequest, **parts: Any) -> HttpResponse:
            try:
                require(request.user, right)
                reply = codec.encode(answer(request, **parts))
            except (Refusal, JsonError, RequestDataTooBig) as error:
                return explain(request, error)
            return HttpResponse(reply, content_type="application/json")

        return never_cache(require_http_methods([method])(view))

    return decorate


def body_of(request: SignedInRequest, model: type[B]) -> B:
    try:
        return model.model_validate(codec.parse(request.body, envelope=1))
    except ValidationError as error:
        misfits = ((map(pointer_step, one["loc"]), one["msg"]) for one in error.errors())
        raise Invalid(issue("".join(place), message) for place, message in misfits) from None


def uploaded_document(upload: "UploadedFile[bytes] | None") -> JsonObject:
    if upload is None:
        raise invalid("", "Choose a file to import.")
    if (upload.size or 0) > _LARGEST_IMPORT_MB * 2**20:
        raise invalid("", f"The file is over {_LARGEST_IMPORT_MB} MB.")
    try:
        document = unwrap_document(codec.parse(upload.read()))
    except JsonError as error:
        raise invalid("", f"The file cannot be read: {error!s}.") from None
    if not isinstance(document, dict) or "root" not in document:
        raise invalid("", 'The file is JSON, but not a workflow: it has no "root".')
    return document
