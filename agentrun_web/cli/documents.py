"""`validate`, `run`, `dry-run`, `inspect`, `example` and `demo`."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from agentrun_web.adapters.dry_run import dry_run as try_every_branch
from agentrun_web.adapters.fixtures import Fixtures, FixturesError
from agentrun_web.adapters.library import WorkflowInvalid, prepare
from agentrun_web.adapters.local import LocalHost
from agentrun_web.adapters.sandbox import parse_code
from agentrun_web.cli.offline import Unusable, read_bytes
from agentrun_web.examples import EXAMPLES, Example
from agentrun_web.interpreter.program import Program
from agentrun_web.language import codec, validation
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.document import parse_document, unwrap_document
from agentrun_web.language.failures import Failure
from agentrun_web.language.issues import Report, listed
from agentrun_web.language.outline import outline_of
from agentrun_web.language.paths import ABSENT

_EXITS = {"complete": 0, "escalated": 2}


def read_json(name: str | None) -> Json:
    try:
        return ABSENT if name is None else codec.parse(read_bytes(name))
    except JsonError as error:
        raise Unusable(f"{name}: {error}.") from None


def show(arguments: Namespace, result: Json, lines: Iterable[str]) -> None:
    if arguments.json:
        sys.stdout.buffer.write(codec.encode(result) + b"\n")
    else:
        # A document's own text must not be able to move the cursor or recolour the terminal.
        text = "\n".join(lines)
        print("".join(one if one >= " " or one == "\n" else " " for one in text))


def _pretty(value: Json) -> str:
    return codec.encode(value, indent=2).decode()


def _problems(issues: Iterable[JsonObject], kind: str = "error") -> list[str]:
    def place(issue: JsonObject) -> str:
        return "/".join(filter(None, (issue["path"], issue["field"]))) or "the workflow"

    return [f"{kind} at {place(one)}: {one['message']} [{one['code']}]" for one in issues]


def checked(arguments: Namespace, *, trusted: bool = True) -> tuple[Json, Json, Report]:
    document = unwrap_document(read_json(arguments.doc))
    given = read_json(getattr(arguments, "input", None))
    report = validation.validate(document, input=given, parse_code=parse_code, trusted=trusted)
    return document, given, report


def validate(arguments: Namespace) -> int:
    return show_report(arguments, checked(arguments)[2])


def show_report(arguments: Namespace, report: Report, **more: Json) -> int:
    told = report.to_json()
    lines = _problems(told["issues"]) + _problems(told["warnings"], "warning")
    show(
        arguments,
        told | more,
        [*lines, "The workflow is valid." if report.ok else "The workflow cannot run."],
    )
    return 0 if report.ok else 1


def run_locally(
    document: Json, run_input: Json, host: LocalHost, *, trusted: bool = False
) -> JsonObject:
    try:
        result = asyncio.run(host.run(prepare(document, run_input, trusted=trusted), run_input))
    except Failure as failure:
        issues = list(map(asdict, failure.issues)) if isinstance(failure, WorkflowInvalid) else []
        nothing = dict.fromkeys(("state", "output", "outcome", "escalation"))
        return {
            "status": "invalid",
            **nothing,
            "error": failure.summary(),
            "issues": issues,
            "events": [],
        }
    return vars(result) | {"error": result.error and result.error.summary()}


def run(arguments: Namespace) -> int:
    document, run_input = unwrap_document(read_json(arguments.doc)), read_json(arguments.input)
    host = _host(arguments)
    result = run_locally(document, run_input, host, trusted=arguments.trusted)
    show(arguments, result, [] if arguments.json else _ending(result))
    return _EXITS.get(result["status"], 1)


def read_procedures(arguments: Namespace) -> str:
    try:
        return read_bytes(arguments.procedures).decode("utf-8-sig") if arguments.procedures else ""
    except UnicodeDecodeError:
        raise Unusable(f"{arguments.procedures} is not UTF-8 text. Save it as UTF-8.") from None


def _host(arguments: Namespace) -> LocalHost:
    sop = read_procedures(arguments)
    try:
        if arguments.fixtures:
            return LocalHost(fixtures=Fixtures(read_json(arguments.fixtures)), sop=sop)
    except FixturesError as error:
        raise Unusable(f"{arguments.fixtures}: {error}") from None
    from agentrun_web.adapters.environment import models_from_environment

    models = models_from_environment()
    return LocalHost(node=models.run_node, judge=models.run_judge, sop=sop)


def _ending(result: JsonObject) -> list[str]:
    if result["status"] == "complete":
        return [
            f"Complete{': ' + result['outcome'] if result['outcome'] else '.'}",
            _pretty(result["output"]),
        ]
    if escalation := result["escalation"]:
        return [f'Escalated at "{escalation["label"]}": {escalation["summary"]}']
    error = result["error"]
    step = f' at "{error["label"]}"' if "label" in error else ""
    lines = _problems(result.get("issues", ())) or [
        f"Failed{step}: {error['message']} [{error['code']}]"
    ]
    advice = "Script it with --fixtures, or set AGENTRUN_MODEL or TYPESAFE_API_KEY for a model."
    return [*lines, advice] if error["code"] == "adapter_missing" else lines


def dry_run(arguments: Namespace) -> int:
    document, given, report = checked(arguments)
    if not report.ok:
        problems = [issue.message for issue in report.issues]
        return show_report(arguments, report, status="failed", stage="validate", problems=problems)
    result = asyncio.run(try_every_branch(Program(parse_document(document)), given))
    lines = [f"failed: {problem}" for problem in result.get("problems", ())]
    lines += [f"not run: {why}" for why in result.get("skipped", ())]
    lines += [
        f'not reached: "{one["label"]}" ({one["path"]})' for one in result.get("unreached", ())
    ]
    show(arguments, result, lines or ["Every step ran on stand-in values."])
    return 1 if not result["ok"] else 3 if arguments.strict and result["status"] == "not_run" else 0


def inspect(arguments: Namespace) -> int:
    document, _, report = checked(arguments)
    if not report.ok:
        return show_report(arguments, report)
    outline = outline_of(parse_document(document))
    steps = [
        "  " * step["depth"] + f"{step['label']} ({step['kind']})" for step in outline["steps"]
    ]
    needs = [
        f"{name.capitalize()}: {listed(values, 'and')}"
        for name, values in outline["needs"].items()
        if values
    ]
    show(arguments, {"ok": True} | outline, [outline["name"], "", *steps, "", *needs])
    return 0


def _example(name: str) -> Example:
    for one in EXAMPLES:
        if one.slug == name:
            return one
    raise Unusable(f'There is no example "{name}". Try {listed(one.slug for one in EXAMPLES)}.')


def example(arguments: Namespace) -> int:
    document = _example(arguments.name).document
    if arguments.file in (None, "-"):
        sys.stdout.buffer.write(codec.encode(document, indent=2) + b"\n")
        return 0
    try:
        with Path(arguments.file).open("xb") as file:
            file.write(codec.encode(document, indent=2) + b"\n")
    except OSError as error:
        raise Unusable(f"{arguments.file}: {error.strerror}.") from None
    show(arguments, {"ok": True, "file": arguments.file}, [f"Wrote {arguments.file}."])
    return 0


def demo(arguments: Namespace) -> int:
    chosen = _example(arguments.name)
    cases = [case for case in chosen.cases if arguments.case in (None, case["name"])]
    if not cases:
        names = listed(case["name"] for case in chosen.cases)
        raise Unusable(f'There is no case "{arguments.case}". Try {names}.')
    rows = [_demonstrate(chosen, case) for case in cases]
    table = [["Case", "Request", "Agent calls", "Judgments", "Outcome"]]
    table += [[str(row[key]) for key in _DEMO_COLUMNS] for row in rows]
    show(
        arguments,
        {"cases": rows},
        [*as_table(table), "", "Tools and models answered from a script."],
    )
    if arguments.case:
        return _EXITS.get(rows[0]["status"], 1)
    return int(
        any(
            row["status"] != case["expect"]["status"] for row, case in zip(rows, cases, strict=True)
        )
    )


_DEMO_COLUMNS = ("case", "request", "agent_calls", "judgments", "outcome")


def _demonstrate(chosen: Example, case: JsonObject) -> JsonObject:
    result = run_locally(
        chosen.document, case["input"], LocalHost(fixtures=Fixtures(case["fixtures"]))
    )
    types = [event["type"] for event in result["events"]]
    return {
        "case": case["name"],
        "request": next((one for one in case["input"].values() if isinstance(one, str)), ""),
        "agent_calls": types.count("agent.started"),
        "judgments": types.count("judge.answered"),
        "outcome": result["outcome"] or result["status"],
        "status": result["status"],
        "output": result["output"],
    }


def as_table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
