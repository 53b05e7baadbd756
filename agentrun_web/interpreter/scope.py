"""What a node knows of its surroundings, and what most kinds of node do with them."""

from collections.abc import Callable
from dataclasses import dataclass

from agentrun_web.interpreter.host import Host
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import MapItem, Place
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure, state_error
from agentrun_web.language.formulas import Circumstances
from agentrun_web.language.paths import resolve
from agentrun_web.language.placeholders import fill
from agentrun_web.language.schemas import Validator

Reason = Callable[[], JsonObject]
Steering = Callable[[Place], str | None]
"""Names a branch to take whatever the values say. Only a dry run has one."""

_HIDDEN_CONTEXT = ("references", "references_parsed")


@dataclass(slots=True)
class Scope:
    host: Host
    program: Program
    steering: Steering | None = None
    prefix: str = ""
    """The labels of the child workflows around here, each with a slash."""
    item: MapItem | None = None
    reasons: tuple[Reason, ...] = ()
    """Why the branches around here were taken."""

    def fill(self, template: Json, state: JsonObject) -> Json:
        return fill(template, state, self.host.run_id)

    def steered(self, place: Place, taken: str) -> str:
        return (self.steering and self.steering(place)) or taken

    async def circumstances(self, place: Place, reads_clock: bool) -> Circumstances:
        return Circumstances(self.host.run_id, await self.host.now(place) if reads_clock else 0.0)


def default_view(state: JsonObject) -> JsonObject:
    if not isinstance(context := state.get("context"), dict):
        return state
    return state | {"context": {k: v for k, v in context.items() if k not in _HIDDEN_CONTEXT}}


def list_at(state: JsonObject, path: str) -> list[Json]:
    if not isinstance(items := resolve(state, path), list):
        raise state_error(
            "expected_list", path, f'This step needs a list, and "{path}" is not one.'
        )
    return items


def fitting(validator: Validator, value: Json, what: str) -> Json:
    if unfit := validator.misfits(value):
        problems = " ".join(map(str, unfit[:3]))
        raise Failure(
            "output_invalid", f"{what} does not fit its schema. {problems}", item_failure=True
        )
    return value
