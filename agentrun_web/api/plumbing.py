"""What every endpoint shares: who is calling, how JSON travels, and how lists are paged."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import wraps
from typing import Annotated, Any, ParamSpec, TypeVar

from django.conf import settings
from django.db.models import Model, QuerySet, TextChoices
from django.http import HttpRequest
from ninja.parser import Parser
from ninja.renderers import BaseRenderer
from ninja.security import HttpBearer
from pydantic import BaseModel, ConfigDict, Field

from agentrun_web.accounts.models import User
from agentrun_web.accounts.tokens import bearer_of
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.refusals import invalid
from agentrun_web.storage.pool import on_pool

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=Model)
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
"""What a text column can hold."""

PAGE_SIZE = 100


class ApiRequest(HttpRequest):
    auth: User


class Body(BaseModel):
    """A request's body. A misspelt field is refused, not dropped."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Bearer(HttpBearer):
    async def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return await bearer_of(token)


class CodecParser(Parser):
    def parse_body(self, request: HttpRequest) -> JsonObject:
        body: JsonObject = codec.parse(request.body, envelope=1)
        return body


class CodecRenderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return codec.encode(data)


def pooled(view: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    """Runs a blocking endpoint on the threads that keep their database connections."""

    @wraps(view)
    async def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return await on_pool(view, *args, **kwargs)

    return run


def page(
    request: HttpRequest, items: Sequence[JsonObject], size: int, cursor: str, key: str
) -> JsonObject:
    """`items` holds one more than `size` if there is a next page, which starts past `key`."""
    following = next_page(request, cursor, items[size - 1][key]) if len(items) > size else None
    return {"items": items[:size], "next": following}


def next_page(request: HttpRequest, cursor: str, last: object) -> str:
    query = request.GET.copy()
    query[cursor] = str(last)
    return request.build_absolute_uri(f"{settings.GIVEN_URL}{request.path}?{query.urlencode()}")


def paged(
    request: HttpRequest,
    rows: QuerySet[M],
    describe: Callable[[M], JsonObject],
    cursor: str,
    key: str = "id",
) -> JsonObject:
    return page(request, [describe(row) for row in rows[: PAGE_SIZE + 1]], PAGE_SIZE, cursor, key)


def whole_list(items: Iterable[JsonObject]) -> JsonObject:
    return {"items": list(items), "next": None}


def choice(choices: type[TextChoices], parameter: str, value: str) -> str:
    """For filters, where an empty value means "any" and so cannot be an enum."""
    if value not in choices.values:
        raise invalid("", f"The query parameter {parameter} must be one of {', '.join(choices)}.")
    return value
