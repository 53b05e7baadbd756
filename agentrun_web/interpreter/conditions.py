"""Testing a condition during a run."""

from agentrun_web.interpreter.judging import chance_of_yes
from agentrun_web.interpreter.requests import Place
from agentrun_web.interpreter.scope import Reason, Scope
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.explaining import explain
from agentrun_web.language.predicates import Ask, Predicate


async def test(
    scope: Scope, place: Place, predicate: Predicate, state: JsonObject
) -> tuple[bool, Reason]:
    """Whether it holds, and a way to say why, should a person be asked."""
    if isinstance(predicate, Ask):
        chance = await chance_of_yes(scope, place, predicate, state)
        held = chance >= predicate.gte
        text = (
            f"“{predicate.instructions}” Chance of yes {chance:.2f}, threshold {predicate.gte:.2f}"
        )
        return held, lambda: {"step": place.label, "text": text, "holds": held}
    compiled = scope.program.compiled(predicate)
    given = await scope.circumstances(place, compiled.reads_clock)
    held = compiled.calculate(state, given)
    return held, lambda: {"step": place.label} | explain(predicate, state, given)
