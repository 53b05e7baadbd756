"""Format 2's errors, and the checker's warnings."""

import pytest

from agentrun_web import validate_workflow
from agentrun_web.language.checker import values_at
from agentrun_web.language.issues import ToolSignature
from agentrun_web.language.validation import validate
from tests.support.build import call, chain, child, each, flow, put, review, together

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
BILL = {
    "type": "object",
    "properties": {"total": NUMBER, "name": TEXT, "lines": {"type": "array", "items": NUMBER}},
    "required": ["total", "name", "lines"],
}
SCHEMAS = {
    "Closed": BILL | {"additionalProperties": False},
    "Sure": {"type": "object", "properties": {"ok": {"type": "boolean", "description": "OK?"}}},
}
JUDGE = {"node": "judge", "label": "j", "state": {"a": 1}, "out": "Sure", "as": "j"}
REPORT = {"node": "report", "label": "r", "instructions": "Write."}
ASK = {"predicate": "ask", "instructions": "Is it?"}
STOP = {"node": "stop", "label": "s", "outcome": "done"}
TOOLS = {
    "pay": ToolSignature(
        "pay", {"type": "object", "properties": {"amount": NUMBER}, "required": ["amount"]}
    )
}


def bill_flow(*steps, **schemas):
    return flow(*steps, schemas=SCHEMAS | schemas, input_schema=BILL)


def compare(left, op, right):
    return {"predicate": "compare", "left": left, "op": op, "right": right}


def when(predicate, then=None):
    return {"node": "if", "label": "Decide", "when": predicate, "then": then or put("x", 1)}


def compute(formula):
    return {"node": "compute", "label": "c", "formula": formula, "as": "c"}


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([{"node": "cal"}], "NODE_KIND_UNKNOWN"),
        ([put("a", 1) | {"extra": 1}], "NODE_KEY_UNKNOWN"),
        ([each("lines", put("a", 1), failedAs="f")], "NODE_KEY_UNKNOWN"),
        ([each("lines", put("a", 1), onItemFailure="collect")], "NODE_FIELD_INVALID"),
        ([call("a", "t", deadline_s=0)], "NODE_FIELD_INVALID"),
        ([call("a", "t", deadline_s="5")], "SHAPE_INVALID"),
        ([call("a", "t", out="Nothing")], "SCHEMA_UNKNOWN"),
        ([JUDGE | {"out": "Closed"}], "SCHEMA_INVALID"),
        ([put("a$b", 1)], "STATE_KEY_RESERVED"),
        ([REPORT, put("a", 1)], "STRUCTURE_INVALID"),
        ([each("lines", STOP)], "STRUCTURE_INVALID"),
        ([together(put("a", 1), chain(put("a", 1)))], "PARALLEL_WRITE_CONFLICT"),
        ([when({"predicate": "all", "of": [ASK]})], "PREDICATE_INVALID"),
        ([{"node": "code", "label": "c", "code": "s => {"}], "CODE_INVALID"),
        ([{"node": "code", "label": "c", "code": "async s => 1"}], "CODE_INVALID"),
        ([compute({"op": "sume", "args": []})], "FORMULA_INVALID"),
        ([compute({"op": "divide", "args": [1]})], "FORMULA_INVALID"),
        ([call("a", "t", {"x": "{totl}"})], "STATE_PATH_UNPRODUCED"),
        ([call("a", "t", out="Closed"), call("b", "t", {"x": "{a.totl}"})], "STATE_PATH_EXCLUDED"),
        (
            [JUDGE, review("r") | {"when": {"predicate": "field_true", "path": "j.okay"}}],
            "STATE_PATH_EXCLUDED",
        ),
        ([review("r", form="Sure")], "NODE_FIELD_INVALID"),
        ([review("r", on_reject="continue", **{"as": "unread"})], "NODE_FIELD_INVALID"),
        ([review("r", due_s=5, on_timeout="approve", approvals=2)], "NODE_FIELD_INVALID"),
        ([each("lines", review("r", editable=["total"]))], "NODE_FIELD_INVALID"),
        ([child(flow(call("a", "t", {"x": "{total}"})), {})], "STATE_PATH_UNPRODUCED"),
    ],
)
def test_each_error_has_its_code_and_its_node(steps, code):
    (issue,) = validate_workflow(bill_flow(*steps), {"total": 1, "name": "a", "lines": []}).issues
    assert (issue.code, issue.path[:12]) == (code, "/root/steps/")


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "strnig"},
        {"$ref": "#/definitions/Missing"},
        {"$ref": "#/definitions/Bad"},
        {"$ref": "other.json"},
        {"pattern": "("},
        {"required": "name"},
    ],
)
def test_a_schema_that_cannot_be_used_is_named(schema):
    (issue,) = validate(bill_flow(put("a", 1), Bad=schema)).issues
    assert (issue.path, issue.code) == ("/schemas/Bad", "SCHEMA_INVALID")


def test_validation_parses_code_and_never_runs_it():
    assert validate_workflow(
        flow({"node": "code", "label": "c", "code": "(() => { for (;;); })()"})
    ).ok


def test_a_server_refuses_commands_and_polling_a_tool_that_acts():
    shell = {
        "node": "call",
        "label": "s",
        "via": "shell",
        "command": "true",
        "as": "s",
        "deadline_s": 1,
    }
    poll = {"until": {"predicate": "empty", "path": "x"}, "interval_s": 1, "deadline_s": 500}
    document = flow(shell, call("a", "pay", {"amount": 1}, poll=poll))
    assert validate(document).ok
    issues = validate(document, tools=TOOLS, trusted=False).issues
    assert [issue.code for issue in issues] == ["NOT_TRUSTED", "NODE_FIELD_INVALID"]


@pytest.mark.parametrize(
    ("steps", "code", "words"),
    [
        ([each("lines", put("a", "{totl}"))], "VALUE_UNKNOWN", 'Did you mean "total"?'),
        (
            [when(compare("{total}", ">", 1)), put("y", "{x}")],
            "VALUE_MAY_BE_MISSING",
            "another way",
        ),
        (
            [when({"predicate": "gte", "path": "name", "n": 1})],
            "CONDITION_NEVER_HOLDS",
            "is text, not a number",
        ),
        (
            [JUDGE, when(compare("{j$answers.confidence.ok}", ">=", 0.8))],
            "CONFIDENCE_EITHER_WAY",
            "a sure no",
        ),
        (
            [call("a", "pay", {"amount": "{name}"})],
            "TOOL_ARGUMENT",
            "must be a number, but is text",
        ),
        ([call("a", "pey")], "TOOL_UNKNOWN", 'Did you mean "pay"?'),
        ([compute({"op": "add", "args": ["{name}", 1]})], "TYPE_MISMATCH", '"name" is text'),
        (
            [
                compute(
                    {
                        "op": "sum",
                        "args": [{"op": "each", "args": ["{lines}"], "formula": "{name}"}],
                    }
                )
            ],
            "TYPE_MISMATCH",
            "is text",
        ),
        ([when(compare("{total}", "=", "5"))], "TYPE_MISMATCH", "cannot be compared"),
        ([put("a", "{po.cost-centre}")], "PLACEHOLDER_IGNORED", "stays as it is written"),
        (
            [when(compare("{total}", "<", 5000), review("r", editable=["total"]))],
            "EDIT_UNCHECKED",
            '"Decide"',
        ),
        ([STOP, put("a", 1)], "UNREACHABLE", "never runs"),
    ],
)
def test_each_warning_says_what_is_wrong_in_plain_words(steps, code, words):
    report = validate(bill_flow(*steps), tools=TOOLS)
    (warning,) = report.warnings
    assert (report.ok, warning.code) == (True, code)
    assert words in warning.message


def test_the_values_at_a_node_have_their_types_and_their_sources():
    document = bill_flow(JUDGE, when(compare("{total}", ">", 1)), each("lines", put("a", 1)))
    values = {one["path"]: one for one in values_at(document, "/root/steps/2/body")}
    told = {
        path: (values[path]["type"], values[path]["always"], values[path]["from"])
        for path in ("name", "j.ok", "x", "item")
    }
    assert told == {
        "name": ("text", True, None),
        "j.ok": ("yes or no", True, "j"),
        "x": ("a number", False, "x"),
        "item": ("a number", True, "each"),
    }
    assert "a" not in values
