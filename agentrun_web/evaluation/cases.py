"""A test case: an input, scripted answers, and how the run should end."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from agentrun_web.adapters.fixtures import Fixtures, FixturesError
from agentrun_web.language.codec import Json, JsonError, JsonObject, pointer_step


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Call(_Strict):
    tool: str
    args: Any


class Expectation(_Strict):
    """Only `status` is needed. What is left out is not compared."""

    status: Literal["complete", "escalated", "rejected", "failed"]
    outcome: str | None = None
    output: Any = None
    error: str | None = None
    """The code of the failure."""
    reviews: list[str] | None = None
    """The label of each review that is opened, in any order."""
    calls: list[Call] = []
    """Calls that must be made, with these arguments."""


class Case(_Strict):
    name: Annotated[str, Field(min_length=1)]
    input: Any
    fixtures: JsonObject = {}
    expect: Expectation
    now: AwareDatetime | None = None
    run_id: Annotated[str, Field(alias="runId")] = "test"
    procedures: str | None = None


class CasesError(JsonError):
    pass


def parse_cases(written: Json) -> list[Case]:
    if not isinstance(written, list):
        raise CasesError("Cases are a JSON list of {name, input, fixtures, expect}.")
    return [parse_case(one, pointer_step(index)) for index, one in enumerate(written)]


def parse_case(written: Json, pointer: str = "") -> Case:
    if not isinstance(written, dict):
        raise CasesError("A case is an object of name, input, fixtures and expect.", pointer)
    try:
        case = Case.model_validate(written)
        Fixtures(case.fixtures)
    except ValidationError as error:
        first = error.errors()[0]
        place = pointer + "".join(map(pointer_step, first["loc"]))
        cause = "There is no such field" if first["type"] == "extra_forbidden" else first["msg"]
        raise CasesError(f"{cause}.", place) from None
    except FixturesError as error:
        raise CasesError(error.cause, f"{pointer}/fixtures{error.pointer}") from None
    return case
