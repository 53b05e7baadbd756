"""Rules that span the fields of a node, or several nodes."""

import re
from dataclasses import replace
from typing import Literal

from agentrun_web.language import nodes as n
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.document import children_of, own_nodes, written_keys
from agentrun_web.language.issues import did_you_mean
from agentrun_web.language.schemas import SchemaError, Validator, bundle, followed
from agentrun_web.language.validation.expressions import check_formula, check_predicate
from agentrun_web.language.validation.reviews import check_review
from agentrun_web.language.validation.scope import At, Scope, schema_pointer

_STRUCTURE = "STRUCTURE_INVALID"
_UNSAFE_WORD = re.compile(r"\b(require|process|fetch|eval|Function|import)\b")


def check_rules(scope: Scope) -> None:
    document, at = scope.document, At(scope, scope.pointer)
    for schema_id in document.schemas:
        try:
            scope.schemas[schema_id] = Validator(bundle(document.schemas, schema_id)).schema
        except SchemaError as error:
            message = f'The schema "{schema_id}" cannot be used. {error}'
            At(scope, schema_pointer(scope, schema_id)).refuse(None, message, "SCHEMA_INVALID")
    if document.input:
        at.schema("input/schemaId", document.input.schema_id, "WORKFLOW_FIELD_INVALID")
    elif scope.pointer:
        message = "A workflow that is used as a step must describe its input."
        at.refuse("input", message, "WORKFLOW_FIELD_INVALID")
    if document.output.schema_id:
        at.schema("output/schemaId", document.output.schema_id, "WORKFLOW_FIELD_INVALID")
    _check_terminals(scope)
    _walk(At(scope, f"{scope.pointer}/root"), document.root, None)


def _walk(at: At, node: n.Node, inside: n.Map | n.Parallel | None) -> None:
    """`inside` is the nearest map around the node, or else the nearest parallel."""
    _check_node(at, node)
    if isinstance(node, n.Stop) and inside:
        message = 'A workflow cannot finish from inside "For each" or "At the same time".'
        at.refuse(None, message, _STRUCTURE)
    if isinstance(node, n.Escalate) and node.review:
        check_review(at, node.review, inside if isinstance(inside, n.Map) else None)
    if isinstance(node, n.Workflow):
        pointer = f"{at.pointer}/workflow"
        check_rules(replace(at.scope, document=node.workflow, pointer=pointer, schemas={}))
        return
    if isinstance(node, n.Map) or (isinstance(node, n.Parallel) and not inside):
        inside = node
    for step, child in children_of(node):
        _walk(At(at.scope, at.pointer + step), child, inside)


def _check_node(at: At, node: n.Node) -> None:
    at.key("as", name := getattr(node, "as_", None))
    if not name and isinstance(node, n.Code | n.Agent | n.Decide | n.Extract):
        at.key("label", node.label)
    if isinstance(node, n.ToolCall | n.ExecutorCall | n.ShellCall):
        _check_call(at, node)
    match node:
        case n.Agent() | n.Decide() | n.Extract():
            at.schema("out", node.out)
            asked = node.verify and at.questions("verify/out", node.verify.out)
            if asked and all(question["type"] != "noul" for question in asked.values()):
                at.refuse(
                    "verify/out", "A double-check needs a yes-or-no question.", "SCHEMA_INVALID"
                )
        case n.Judge():
            at.questions("out", node.out)
        case n.Sift():
            if (questions := at.questions("out", node.out)) and node.keep:
                _check_keep(at, node.keep.path, questions)
        case n.Code():
            _check_code(at, node.code, "function")
        case n.Compute():
            check_formula(at, "formula", node.formula)
        case n.If() | n.Escalate():
            check_predicate(at, "when", node.when, may_ask=True)
        case n.Loop():
            check_predicate(at, "until", node.until, may_ask=True)
        case n.JudgedRoute() if node.unsure:
            at.branch("unsure/branch", node.unsure.branch, node.branches)
        case n.ValueRoute():
            at.branch("otherwise", node.otherwise, node.branches)
        case n.Map():
            _check_map(at, node)
        case n.Parallel():
            _check_parallel(at, node)
        case n.Workflow():
            at.schema("out", node.out)
            if "$host" in node.input:
                at.refuse("input", 'The name "$host" is reserved.', "STATE_KEY_RESERVED")
        case n.Wait(out=str(out)):
            at.schema("out", out)
        case n.FileArtifact():
            _check_local(at, "path", [node.path])


def _check_keep(at: At, path: str, questions: dict[str, JsonObject]) -> None:
    measures = [name for name, question in questions.items() if question["type"] != "choice"]
    measures += [f"{name}.confidence" for name in questions]
    if path not in measures:
        message = f'"{path}" is not a yes-or-no question, a score or a confidence.'
        at.refuse("keep/path", message + did_you_mean(path, measures))


def _check_code(at: At, code: str, form: Literal["function", "statements"]) -> None:
    problem = at.scope.parse_code(code, form) if code and at.scope.parse_code else None
    if form == "function" and re.match(r"[\s(]*async\b", code):
        problem = "it is async, and a code step must return at once"
    elif form == "statements" and not re.search(r"\breturn\b", code):
        problem = 'it has no "return"'
    elif form == "statements" and (word := _UNSAFE_WORD.search(code)):
        problem = f'it may not mention "{word[1]}"'
    if problem:
        at.refuse("code", f"This code cannot run: {problem}.", "CODE_INVALID")


def _check_call(at: At, node: n.Call) -> None:
    if isinstance(node, n.ShellCall):
        _check_local(at, "produces", node.produces or [])
    else:
        at.schema("out", node.out)
    if isinstance(node, n.ExecutorCall):
        _check_code(at, node.code, "statements")
    if not (poll := node.poll):
        return
    check_predicate(at, "poll/until", poll.until, may_ask=False)
    check_predicate(at, "poll/fail_when", poll.fail_when, may_ask=False)
    if poll.deadline_s < node.deadline_s:
        at.refuse("poll/deadline_s", "Repeating needs at least as much time as one call has.")
    tool = (at.scope.tools or {}).get(node.tool) if isinstance(node, n.ToolCall) else None
    if tool and not tool.read_only:
        at.refuse("poll", f'"{tool.name}" could act each time. Only a read-only tool is repeated.')


def _check_local(at: At, field: str, paths: list[str]) -> None:
    if not at.scope.trusted:
        message = "Commands and their files need `agentrun run --trusted` or the Python API."
        at.refuse(None, message, "NOT_TRUSTED")
    if any(map(leaves_its_folder, paths)):
        at.refuse(field, 'A file\'s path must be relative, with no "..".')


def leaves_its_folder(path: str) -> bool:
    return path.startswith("/") or ".." in re.split(r"[/\\]", path)


def _check_map(at: At, node: n.Map) -> None:
    at.key("failedAs", node.failed_as)
    if node.on_item_failure != "collect":
        if node.failed_as:
            at.refuse(
                "failedAs", "Failures are saved only when they are collected.", "NODE_KEY_UNKNOWN"
            )
    elif node.failed_as in (None, node.as_):
        at.refuse("failedAs", "The list of failures needs a name of its own.")


def _check_parallel(at: At, node: n.Parallel) -> None:
    writers: dict[str, int] = {}
    for index, branch in enumerate(node.branches):
        for key in _declared_keys(branch):
            if (first := writers.setdefault(key, index)) != index and "$" not in key:
                message = f'Branches {first + 1} and {index + 1} both save "{key}". Rename one.'
                at.refuse("branches", message, "PARALLEL_WRITE_CONFLICT")


def _declared_keys(node: n.Node) -> list[str]:
    inner = [] if isinstance(node, n.Map | n.Workflow) else children_of(node)
    return written_keys(node) + [key for _, child in inner for key in _declared_keys(child)]


def _check_terminals(scope: Scope) -> None:
    root = scope.document.root
    nodes = list(own_nodes(root, f"{scope.pointer}/root"))
    last = root.steps[-1] if isinstance(root, n.Chain) and root.steps else root
    for pointer, node in nodes:
        if _is_terminal(node) and (node is not last or scope.pointer):
            message = "A final report or file must be the last step of the outermost workflow."
            advice = " Save it under a name to go on after it." if hasattr(node, "as_") else ""
            At(scope, pointer).refuse(None, message + advice, _STRUCTURE)
        if _is_terminal(last) and isinstance(node, n.Decide | n.Extract):
            schema = scope.schemas.get(node.out, {})
            fields = followed(schema, schema).get("properties", {})
            if "report_markdown" in fields and not isinstance(last, n.FileArtifact):
                At(scope, pointer).refuse(
                    "out", 'Only the report writes "report_markdown".', _STRUCTURE
                )


def _is_terminal(node: n.Node) -> bool:
    is_report = isinstance(node, n.Report | n.ProseArtifact) and not node.as_
    return is_report or isinstance(node, n.FileArtifact)
