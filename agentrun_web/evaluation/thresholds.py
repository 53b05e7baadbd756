"""The evidence for a gate's threshold, and putting another in the draft."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.evaluation.estimates import Estimate, Observation, estimate
from agentrun_web.evaluation.gates import Gate, gates_of, with_threshold
from agentrun_web.evaluation.passages import Passage, gates_in, passages_of
from agentrun_web.evaluation.records import Record, history_of, records_in_batches
from agentrun_web.evaluation.spot_checks import verdicts_in
from agentrun_web.language.codec import Json
from agentrun_web.language.document import parse_document
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.workflows.drafts import read_draft, save_draft
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import program_of

MOST_RUNS = 5_000


@dataclass
class Evidence:
    gate: Gate
    runs: int = 0
    observations: list[Observation] = field(default_factory=list)
    settled_otherwise: int = 0
    """Cases that no threshold would change, since the rest of the condition settles them."""
    questions: Counter[str] = field(default_factory=Counter)

    def at(self, thresholds: list[float]) -> list[Estimate]:
        edges, passes = sorted({one.threshold for one in self.observations}), self.gate.passes
        return [
            estimate(at, (one for one in self.observations if passes(one.confidence, at)), edges)
            for at in thresholds
        ]


class _Seen(NamedTuple):
    """What is needed of a passage. A finished run's never change."""

    execution_path: str
    observation: Observation | None
    """None if no threshold would have changed it."""
    questions: list[str]


def evidence_for(workflow: Workflow, gate: Gate) -> Evidence:
    """From the latest runs of those versions that have this gate."""
    digests = workflow.versions.exclude(number=None).values_list("digest", flat=True)
    having = [one for one in digests if gate.key in {g.key for g in gates_in(program_of(one))}]
    runs = history_of(workflow).filter(version__digest__in=having)
    run_ids = list(runs.values_list("pk", flat=True)[:MOST_RUNS])
    evidence, checked = Evidence(gate, len(run_ids)), verdicts_in(workflow)
    for run_id, passages in _replayed(workflow, gate, run_ids).items():
        for path, observation, questions in passages:
            if observation is None:
                evidence.settled_otherwise += 1
                continue
            if (run_id, path) in checked:
                observation = observation._replace(overruled=checked[run_id, path])
            evidence.observations.append(observation)
            evidence.questions.update(questions)
    return evidence


def _replayed(workflow: Workflow, gate: Gate, run_ids: list[str]) -> dict[str, list[_Seen]]:
    """Only the runs that are new since the last visit are replayed."""
    last = _last_visit(workflow.pk, gate.key)
    known = dict(last.passages)
    for records in records_in_batches([run_id for run_id in run_ids if run_id not in known]):
        known |= asyncio.run(_passages(records, gate))
    last.passages = known = {run_id: known[run_id] for run_id in run_ids if run_id in known}
    return known


@dataclass
class _Visit:
    passages: dict[str, list[_Seen]] = field(default_factory=dict)


@lru_cache(maxsize=8)
def _last_visit(workflow_id: int, gate_key: str) -> _Visit:
    return _Visit()


async def _passages(records: list[Record], gate: Gate) -> dict[str, list[_Seen]]:
    return {
        record.run_id: [_seen(one) for one in await passages_of(record) if one.gate.key == gate.key]
        for record in records
    }


def _seen(passage: Passage) -> _Seen:
    observation = Observation(passage.confidence, passage.gate.threshold, passage.overruled)
    return _Seen(
        passage.execution_path,
        observation if passage.hangs_on_threshold else None,
        _questions(passage),
    )


def _questions(passage: Passage) -> list[str]:
    asked = passage.judgment.request.questions
    return [asked[name]["instructions"] for name in asked if passage.gate.question in ("", name)]


def set_threshold(
    workflow: Workflow, valid_draft: Json, place: str, key: str, threshold: float, *, by: User
) -> None:
    """`place` and `key` are the gate's, as the caller saw it. Nothing is published."""
    require(by, Right.AUTHOR)
    if not 0 < threshold <= 1:
        raise invalid("", "A threshold is more than 0, and at most 1.")
    draft, gates = read_draft(workflow, by=by), gates_of(parse_document(valid_draft))
    gate = next((one for one in gates if (one.threshold_pointer, one.key) == (place, key)), None)
    if gate is None or draft.document != valid_draft:
        raise Conflict("This step has been moved or changed in the draft. Look at it again.")
    changed = with_threshold(draft.document, gate, threshold)
    save_draft(workflow, replace(draft, document=changed), by=by)
