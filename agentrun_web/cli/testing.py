"""`test`."""

from argparse import Namespace

from agentrun_web.cli.documents import checked, read_json, read_procedures, show, show_report
from agentrun_web.cli.offline import Unusable
from agentrun_web.evaluation.cases import CasesError, parse_cases
from agentrun_web.evaluation.testing import CaseReport, try_cases
from agentrun_web.interpreter.program import Program
from agentrun_web.language.document import parse_document


def test(arguments: Namespace) -> int:
    document, _, validated = checked(arguments, trusted=arguments.trusted)
    if not validated.ok:
        return show_report(arguments, validated)
    try:
        cases = parse_cases(read_json(arguments.cases))
    except CasesError as error:
        raise Unusable(f"{arguments.cases}: {error}") from None
    if not cases:
        raise Unusable(f"{arguments.cases} has no cases, so nothing would be tested.")
    report = try_cases(Program(parse_document(document)), cases, read_procedures(arguments))
    is_ok = not report.failed and not (arguments.cover and report.uncovered)
    show(arguments, report.to_json() | {"ok": is_ok}, _lines(report))
    return 0 if is_ok else 1


def _lines(report: CaseReport) -> list[str]:
    lines = []
    for result in report.results:
        lines.append(f"{'pass' if result.passed else 'FAIL'}  {result.case.name}")
        lines += [f"      {difference}" for difference in result.differences]
    uncovered, branches = report.uncovered, len(report.branches)
    covered = f" They take {branches - len(uncovered)} of {branches} branches." if branches else ""
    lines += ["", f"{report.passed} of {len(report.results)} cases pass.{covered}"]
    return lines + [f"not covered: “{one.label}”: {one.way} ({one.path})" for one in uncovered]
