"""The evidence for a gate's threshold, and putting another in the draft."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.evaluation.estimates import Estimate, Observation, estimate
from agentrun_web.evaluation.gates import Gate, gates_of, with_threshold
from agentrun_web.evaluation.passages import Passage, gates_in, passages_of
from agentrun_web.evaluation.records import Record, history_of, records_in_batches
from agentrun_web.evaluation.spot_checks import verdicts_on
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


def evidence_for(workflow: Workflow, gate: Gate) -> Evidence:
    """From the latest runs of those versions that have this gate."""
    digests = workflow.versions.exclude(number=None).values_list("digest", flat=True)
    having = [one for one in digests if gate.key in {g.key for g in gates_in(program_of(one))}]
    runs = history_of(workflow).filter(version__digest__in=having)
    run_ids = list(runs.values_list("pk", flat=True)[:MOST_RUNS])
    evidence = Evidence(gate, len(run_ids))
    for records in records_in_batches(run_ids):
        checked = verdicts_on([record.run_id for record in records])
        for run_id, passage in asyncio.run(_passages(records, gate)):
            if not passage.hangs_on_threshold:
                evidence.settled_otherwise += 1
                continue
            overruled = checked.get((run_id, passage.execution_path), passage.overruled)
            evidence.observations.append(
                Observation(passage.confidence, passage.gate.threshold, overruled)
            )
            evidence.questions.update(_questions(passage))
    return evidence


async def _passages(records: list[Record], gate: Gate) -> list[tuple[str, Passage]]:
    return [
        (record.run_id, passage)
        for record in records
        for passage in await passages_of(record)
        if passage.gate.key == gate.key
    ]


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
