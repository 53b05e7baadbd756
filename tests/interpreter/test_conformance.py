"""AgentRun's own conformance cases, through the interpreter and the real sandbox."""

import json
from collections import defaultdict

import pytest

from agentrun_web import validate_workflow
from agentrun_web.adapters.fixtures import Fixtures
from agentrun_web.adapters.local import LocalHost
from agentrun_web.interpreter.program import Program
from agentrun_web.language.document import parse_document, unwrap_document
from agentrun_web.language.values import same
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

_KINDS = {"input_invalid", "output_invalid"}
_TOLD = {
    "node.start": lambda detail: [],
    "node.end": lambda detail: [detail["status"]],
    "loop.exited": lambda detail: [detail["reason"], str(detail["iterations"])],
    "escalate.evaluated": lambda detail: [json.dumps(detail["fired"])],
    "route.chosen": lambda detail: [detail["value"]["taken"]],
}


def files_in(folder):
    return pytest.mark.parametrize(
        "path", sorted((SHARED / folder).glob("*.json")), ids=lambda one: one.stem
    )


def compared_events(events):
    by_path = defaultdict(list)
    for event in events:
        if told := _TOLD.get(event["type"]):
            by_path[event["executionPath"]].append(
                ":".join([event["type"], event["label"], *told(event["detail"])])
            )
    return dict(by_path)


def compared_error(failure):
    if failure.code == "state_invalid":
        return {
            "kind": "state",
            "reason": failure.reason,
            "label": failure.label,
            "path": failure.path,
        }
    return {"kind": failure.code if failure.code in _KINDS else "adapter"}


async def outcome_of(case):
    if not validate_workflow(case["workflow"], case["input"]).ok:
        return {"valid": False}
    host = LocalHost(fixtures=Fixtures(case.get("script", {})))
    host.max_questions_per_request = case.get("limits", {}).get("maxQuestionsPerRequest", 256)
    result = await host.run(Program(parse_document(case["workflow"])), case["input"])
    told = {"valid": True, "outcome": result.status, "events": compared_events(result.events)}
    if result.error:
        return told | {"error": compared_error(result.error)}
    if result.escalation:
        escalation = {key: result.escalation[key] for key in ("kind", "stage", "label")}
        return told | {"state": result.state, "escalation": escalation}
    return told | {"state": result.state, "output": result.output}


@files_in("conformance")
async def test_conformance_case(path):
    case = json.loads(path.read_text())
    outcome = await outcome_of(case)
    assert outcome == case["expected"]
    assert same(outcome, case["expected"])


@files_in("documents")
def test_upstream_document_validates(path):
    assert validate_workflow(unwrap_document(json.loads(path.read_text()))).issues == []


def test_all_cases_are_there():
    assert len(list((SHARED / "conformance").glob("*.json"))) == 50
