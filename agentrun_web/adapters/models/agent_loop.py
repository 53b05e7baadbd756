"""The agent's loop: ask, call tools, check the answer, and stop at a limit.

Every choice here follows from what the journal returns, and never from the current settings, so
that a replay takes the same course.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from agentrun_web.adapters.agent_journal import REFUSED_BY_REVIEWER, AgentJournal, ToolOutcome
from agentrun_web.adapters.attachments import Attachment
from agentrun_web.adapters.models.bound import BoundModel
from agentrun_web.adapters.models.conversation import Conversation, ToolOffer, Turn
from agentrun_web.interpreter.requests import NodeRequest
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.schemas import misfits

DEFAULT_TURNS = 12
MOST_MENDS = 2
MOST_DISPUTED_TURNS = 3
_LONGEST_RESULT = 60_000


@dataclass(slots=True)
class BoundAgent:
    equip: Callable[[], Awaitable[tuple[BoundModel, list[ToolOffer]]]]
    """Called before each turn, so that keys and grants are current."""

    async def run(
        self, request: NodeRequest, journal: AgentJournal, files: Sequence[Attachment] = ()
    ) -> Json:
        conversation = Conversation(request, files)
        calling = _Calling(journal)
        most_turns = request.max_turns or DEFAULT_TURNS
        spent, mends = 0.0, 0
        for number in range(1, most_turns + 1):
            if request.budget_usd is not None and spent >= request.budget_usd:
                raise _limit(f"It spent its budget of ${request.budget_usd:g} without an answer.")
            conversation.must_answer = number == most_turns or mends == MOST_MENDS
            turn = await self._next_turn(conversation, journal)
            spent += turn.reply.get("cost_usd", 0.0)
            if "refusal" in turn.reply:
                message = f"The model declined this step. {turn.reply['refusal']}".strip()
                raise Failure("model_refused", message, item_failure=True)
            if turn.reply["calls"]:
                turn.results = await calling.make(turn.reply["calls"])
            elif problem := _problem_with(turn.reply, request.schema):
                mends += 1
                if conversation.must_answer:
                    message = f"The model's answer still does not fit. {problem}"
                    raise Failure("output_invalid", message, item_failure=True)
                turn.feedback = f"{problem} Give the whole answer again, corrected."
            elif (
                request.review
                and not (verdict := await request.review(turn.reply["answer"])).accepted
            ):
                turn.feedback = verdict.message or "The answer was checked and not accepted."
            else:
                return turn.reply["answer"]
        raise _limit(f"It used all {most_turns} of its turns without an answer.")

    async def _next_turn(self, conversation: Conversation, journal: AgentJournal) -> Turn:
        model, conversation.tools = await self.equip()
        turns = conversation.turns
        offered = [tool.name for tool in conversation.tools]
        detail = {"turn": len(turns) + 1, "model": model.spec.name, "tools": offered}
        if turns and turns[-1].feedback:
            detail["feedback"] = turns[-1].feedback
        if turns and turns[-1].results:
            detail["told"] = [
                {k: v for k, v in one.items() if k != "result"} for one in turns[-1].results
            ]
        turns.append(
            Turn(await journal.turn(detail, model.slot(), partial(model.converse, conversation)))
        )
        return turns[-1]


class _Calling:
    """Makes an agent's calls, and keeps it from asking a reviewer the same thing again."""

    def __init__(self, journal: AgentJournal) -> None:
        self._journal = journal
        self._overruled: list[tuple[str, Json]] = []
        self._disputed_turns = 0

    async def make(self, calls: list[JsonObject]) -> list[Json]:
        results: list[Json] = [self._objection(call) for call in calls]
        is_disputed = any((call["tool"], call["arguments"]) in self._overruled for call in calls)
        allowed = [at for at, objection in enumerate(results) if objection is None]
        proposals = [(calls[at]["tool"], calls[at]["arguments"]) for at in allowed]
        outcomes = await self._journal.call_tools(proposals) if proposals else []
        for at, (tool, proposed), outcome in zip(allowed, proposals, outcomes, strict=True):
            results[at] = _account(proposed, outcome)
            is_refused = outcome.failure and outcome.failure.code == REFUSED_BY_REVIEWER
            if is_refused or outcome.arguments != proposed:
                self._overruled += [(tool, proposed), (tool, outcome.arguments)]
                is_disputed = True
        self._disputed_turns += is_disputed
        if self._disputed_turns > MOST_DISPUTED_TURNS:
            raise _limit("It kept proposing calls that a reviewer had changed or refused.")
        return results

    def _objection(self, call: JsonObject) -> JsonObject | None:
        if "problem" in call:
            return {"error": call["problem"]}
        if (call["tool"], call["arguments"]) in self._overruled:
            return {"error": "Not called: a reviewer has already decided this. Do not repeat it."}
        return None


def _account(proposed: Json, outcome: ToolOutcome) -> JsonObject:
    account: JsonObject = {}
    if outcome.arguments != proposed:
        note = "A reviewer changed the arguments. Their version is final."
        account = {"note": note, "arguments_used": outcome.arguments}
    if outcome.failure:
        return account | {"error": outcome.failure.message}
    if len(text := codec.encode(outcome.result).decode()) > _LONGEST_RESULT:
        return account | {"cut_short": True, "result": text[:_LONGEST_RESULT]}
    return account | {"result": outcome.result}


def _problem_with(reply: JsonObject, schema: JsonObject) -> str | None:
    if "answer" not in reply:
        return str(reply["problem"])
    found = misfits(schema, reply["answer"])[:10]
    return " ".join(f"{one.pointer or 'The answer'}: {one.message}" for one in found) or None


def _limit(why: str) -> Failure:
    return Failure("agent_limit_reached", f"The agent reached a limit. {why}", item_failure=True)
