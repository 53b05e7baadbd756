"""Running a document on stand-ins, once as they lead and then down every other branch."""

from dataclasses import dataclass, field
from functools import partial

from agentrun_web.adapters.local import LocalHost
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import (
    Decision,
    EffectRequest,
    Escalation,
    JudgeRequest,
    NodeRequest,
    Place,
    Signal,
    WaitRequest,
)
from agentrun_web.language import codec, nodes
from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.document import walk_nodes
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import ABSENT, node_pointer
from agentrun_web.language.questions import Answers, raw_answer
from agentrun_web.language.samples import sample_of
from agentrun_web.language.schemas import misfits
from agentrun_web.language.validation import input_validator

MOST_STEPS = 10_000
_NOT_RUN = "not_run"
# These depend on the made-up values, and say nothing of the document.
_OF_STAND_INS = {"division_by_zero", "missing_value", "empty_selection", "review_setting"}


def _stand_in(schema: JsonObject) -> Json:
    if unfit := misfits(schema, value := sample_of(schema)):
        raise Failure(_NOT_RUN, f"No stand-in fits its schema. {unfit[0]}")
    return value


@dataclass(kw_only=True)
class _StandIns(LocalHost):
    reached: set[str] = field(default_factory=set)
    steps: int = 0

    def _check_adapters(self, program: Program) -> None:
        pass

    async def admit(self, place: Place) -> None:
        self.reached.add(node_pointer(place.execution_path))
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Failure(_NOT_RUN, f"It takes more than {MOST_STEPS:,} steps.")

    async def run_effect(self, request: EffectRequest) -> Json:
        if isinstance(request.node, nodes.ShellCall):
            return {"code": 0, "stdout": "{}", "stderr": "", "truncated": False}
        return _stand_in(request.schema)

    async def run_node(self, request: NodeRequest) -> Json:
        return (
            {"report_markdown": "x" * 40} if request.kind == "report" else _stand_in(request.schema)
        )

    async def run_judge(self, request: JudgeRequest) -> Answers:
        return {name: _undecided(question) for name, question in request.questions.items()}

    async def escalate(self, escalation: Escalation) -> Decision:
        form = escalation.settings.form
        return Decision(decision="approve", answer=None if form is None else _stand_in(form))

    async def sleep(self, place: Place, seconds: float) -> None:
        pass

    async def wait_for_signal(self, request: WaitRequest) -> Signal | None:
        return Signal(_stand_in(request.schema or {}))


def _undecided(question: JsonObject) -> JsonObject:
    if question["type"] != "score":
        return raw_answer(
            question, question["type"] == "noul" or next(iter(question["criteria"])), 0
        )
    levels = len(question["criteria"])
    even = {str(level): 1 / levels for level in range(levels)}
    return raw_answer(question, 0, 0) | {"score": (levels - 1) / 2, "probabilities": even}


def _forks(program: Program) -> dict[str, tuple[str, str, nodes.Node]]:
    """For the pointer to each branch's body: its parent's pointer, its name, and that parent."""
    forks: dict[str, tuple[str, str, nodes.Node]] = {}
    for pointer, node in walk_nodes(program.document):
        if isinstance(node, nodes.JudgedRoute | nodes.ValueRoute):
            ways = {f"/branches{pointer_step(name)}/body": name for name in node.branches}
        elif isinstance(node, nodes.If | nodes.Try):
            first = "then" if isinstance(node, nodes.If) else "body"
            ways = {f"/{first}": first, "/else": "else"}
        else:
            continue
        forks |= {pointer + step: (pointer, name, node) for step, name in ways.items()}
    return forks


async def dry_run(program: Program, run_input: Json = ABSENT) -> JsonObject:
    try:
        if run_input is ABSENT:
            run_input = _stand_in(input_validator(program.document).schema)
    except Failure as failure:
        return {"ok": True, "status": _NOT_RUN, "skipped": [f"The input: {failure.message}"]}
    sop = "".join(f"## {name}\nx\n" for name in program.sop_sections)
    steps = {at: one.label for at, one in walk_nodes(program.document) if hasattr(one, "label")}
    forks, reached = _forks(program), set[str]()
    past_stops = _ways_past_stops(program, forks)
    problems: dict[str, None] = {}
    skipped: dict[str, None] = {}
    for target in ("", *steps):
        if target in reached:
            continue
        forced = [fork for body, fork in forks.items() if f"{target}/".startswith(f"{body}/")]
        # An `if` that may finish the workflow before the target is steered past that.
        ways = (past_stops if target else {}) | {at: name for at, name, _ in forced}
        host = _StandIns(sop=sop, reached=reached)
        result = await host.run(program, run_input, partial(_way, ways))
        if error := result.error:
            told = f"{error.label}: {error.message}" if error.label else error.message
            is_fault = not _is_no_fault(error, [node for *_, node in forced])
            (problems if is_fault else skipped)[told] = None
    unreached = [{"path": at, "label": label} for at, label in steps.items() if at not in reached]
    if problems:
        return {"ok": False, "status": "failed", "problems": list(problems), "unreached": unreached}
    if skipped or unreached:
        return {"ok": True, "status": _NOT_RUN, "skipped": list(skipped), "unreached": unreached}
    return {"ok": True, "status": "passed", "unreached": []}


def _way(ways: dict[str, str], place: Place) -> str | None:
    return ways.get(node_pointer(place.execution_path))


def _ways_past_stops(
    program: Program, forks: dict[str, tuple[str, str, nodes.Node]]
) -> dict[str, str]:
    stops = [at for at, node in walk_nodes(program.document) if isinstance(node, nodes.Stop)]
    return {
        pointer: name
        for body, (pointer, name, _) in forks.items()
        if any(stop.startswith(f"{pointer}/") for stop in stops)
        if not any(f"{stop}/".startswith(f"{body}/") for stop in stops)
    }


def _is_no_fault(error: Failure, forced: list[nodes.Node]) -> bool:
    """A branch that was forced may read a value that its own condition would have ensured."""
    guards = [getattr(node, "when", None) for node in forced]
    tested = codec.encode([guard.model_dump() for guard in guards if guard]).decode()
    is_guarded = bool(error.path) and str(error.path).partition(".")[0] in tested
    is_made_up = error.reason in _OF_STAND_INS or 'the text "x' in error.message
    return error.code == _NOT_RUN or is_made_up or is_guarded
