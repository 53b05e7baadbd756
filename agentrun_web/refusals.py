"""Why a request is turned down. Every way in shows these in its own form."""

from collections.abc import Iterable

from agentrun_web.language.codec import Json, JsonObject


class Refusal(Exception):
    status: int
    title: str

    def __init__(self, message: str, **facts: Json) -> None:
        super().__init__(message)
        self.message = message
        self.facts = facts


class Forbidden(Refusal):
    status = 403
    title = "Not allowed"


class NotFound(Refusal):
    status = 404
    title = "Not found"


class Conflict(Refusal):
    status = 409
    title = "This has changed"


class Busy(Refusal):
    status = 429
    title = "Too much is waiting"


class Invalid(Refusal):
    """Each issue is `{path, code, message}`, where `path` is a JSON Pointer."""

    status = 422
    title = "This does not fit"

    def __init__(self, issues: Iterable[JsonObject]) -> None:
        self.issues = list(issues)
        first, *others = self.issues
        message = f"{first['path']}: {first['message']}" if first["path"] else first["message"]
        more = f" (and {len(others)} more)" if others else ""
        super().__init__(message + more, issues=self.issues)


def issue(path: str, message: str, code: str = "INVALID") -> JsonObject:
    return {"path": path, "code": code, "message": message}


def invalid(path: str, message: str, code: str = "INVALID") -> Invalid:
    return Invalid([issue(path, message, code)])
