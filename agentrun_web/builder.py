"""Writes workflow documents from Python. Pydantic models stand where the JSON names a schema.

Each function returns a step. Options have the names of the fields of the language's own
models: `max_concurrency` for `maxConcurrency`, `as_` for `as`.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

from pydantic import TypeAdapter

from agentrun_web.adapters.library import WorkflowInvalid, validate_workflow
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.drafts import json_names
from agentrun_web.language.nodes import model_of
from agentrun_web.language.schemas import DEFINITIONS

Schema: TypeAlias = Any
"""A pydantic model, any type that pydantic describes, or a JSON Schema as a dict."""


@dataclass(frozen=True)
class _Described:
    schema: Schema


@dataclass(frozen=True)
class Step:
    fields: JsonObject


@dataclass(frozen=True)
class Condition:
    written: JsonObject

    def __and__(self, other: "Condition") -> "Condition":
        return when("all", of=[self, other])

    def __or__(self, other: "Condition") -> "Condition":
        return when("any", of=[self, other])

    def __invert__(self) -> "Condition":
        return when("not", of=self)


def when(predicate: str, **fields: Any) -> Condition:
    return Condition({"predicate": predicate, **fields})


def compare(left: Json, op: str, right: Json) -> Condition:
    return when("compare", left=left, op=op, right=right)


def formula(op: str, *args: Json, **options: Any) -> JsonObject:
    return {"op": op, "args": list(args), **options}


def described(schema: Schema) -> Any:
    """For a schema inside an option, as in `verify={"out": described(Checks)}`."""
    return _Described(schema)


def step(kind: str, label: str, /, **fields: Any) -> Step:
    """Any kind of step. The functions below are the usual ones, with their fields typed."""
    is_by_value = {"valuePath": ""} if "value_path" in fields else {}
    if (model := model_of({"node": kind} | fields | is_by_value)) is None:
        raise ValueError(f'There is no kind of step called "{kind}".')
    if unknown := fields.keys() - model.model_fields.keys():
        raise TypeError(f'A {kind} step has no option "{min(unknown)}".')
    if "out" in fields:
        fields["out"] = _Described(fields["out"])
    named = {json_names(model)[name]: value for name, value in fields.items()}
    return Step({"node": kind, "label": label} | named)


def chain(*steps: Step) -> Step:
    return Step({"node": "chain", "steps": list(steps)})


def call(
    label: str,
    tool: str,
    args: JsonObject,
    *,
    out: Schema,
    as_: str,
    deadline_s: float = 30,
    **options: Any,
) -> Step:
    return step(
        "call",
        label,
        via="tool",
        tool=tool,
        args=args,
        out=out,
        as_=as_,
        deadline_s=deadline_s,
        **options,
    )


def judge(label: str, state: JsonObject, *, out: Schema, as_: str, **options: Any) -> Step:
    return step("judge", label, state=state, out=out, as_=as_, **options)


def agent(label: str, instructions: str, *, out: Schema, as_: str, **options: Any) -> Step:
    return step("agent", label, instructions=instructions, out=out, as_=as_, **options)


def set_(label: str, value: Json, *, as_: str) -> Step:
    return step("set", label, value=value, as_=as_)


def compute(label: str, formula: Json, *, as_: str) -> Step:
    return step("compute", label, formula=formula, as_=as_)


def if_(label: str, when: Condition, then: Step, else_: Step | None = None) -> Step:
    return step("if", label, when=when, then=then, **({"else_": else_} if else_ else {}))


def map_(label: str, items_path: str, body: Step, *, as_: str, **options: Any) -> Step:
    return step("map", label, items_path=items_path, body=body, as_=as_, **options)


def parallel(label: str, *branches: Step) -> Step:
    return step("parallel", label, branches=list(branches))


def loop(label: str, body: Step, *, until: Condition, max_iters: int) -> Step:
    return step("loop", label, body=body, until=until, max_iters=max_iters)


def escalate(
    label: str, summary: str, *, kind: str = "review", stage: str = "review", **options: Any
) -> Step:
    return step("escalate", label, kind=kind, stage=stage, summary=summary, **options)


def workflow(
    name: str, *steps: Step, input: Schema = None, output: Schema, output_path: str | None = None
) -> JsonObject:
    """The document. Raises `WorkflowInvalid` if it could not run."""
    writer = _Writer()
    document: JsonObject = {"v": 2, "name": name, "schemas": writer.schemas}
    if input is not None:
        document["input"] = {"schemaId": writer.name_of(input)}
    document["output"] = {"schemaId": writer.name_of(output)} | (
        {"path": output_path} if output_path else {}
    )
    document["root"] = writer.write(steps[0] if len(steps) == 1 else chain(*steps))
    if issues := validate_workflow(document).issues:
        raise WorkflowInvalid(issues)
    return document


class _Writer:
    def __init__(self) -> None:
        self.schemas: JsonObject = {}

    def write(self, value: Any) -> Json:
        match value:
            case Step(fields) | Condition(fields):
                return self.write(fields)
            case _Described(schema):
                return self.name_of(schema)
            case dict():
                return {key: self.write(member) for key, member in value.items()}
            case list() | tuple():
                return [self.write(member) for member in value]
        return value

    def name_of(self, schema: Schema) -> str:
        if not isinstance(schema, dict):
            schema = TypeAdapter(schema).json_schema(ref_template=DEFINITIONS + "{model}")
            if "$defs" in schema:
                schema["definitions"] = schema.pop("$defs")
        base = name = schema.get("title", "Schema")
        while self.schemas.setdefault(name, schema) != schema:
            name = f"{base}{len(self.schemas)}"
        return str(name)
