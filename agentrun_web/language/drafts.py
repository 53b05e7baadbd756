"""Reading a document that may be half finished.

One pass of pydantic finds everything that does not fit the models. What does fit is then built
into models all the same, with blanks in place of the rest, so that one mistake hides no other.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from agentrun_web.language import misfit_words as words
from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.fields import Model
from agentrun_web.language.issues import Findings
from agentrun_web.language.nodes import Chain, Code, Document, Node, model_of
from agentrun_web.language.predicates import PREDICATES, All, Predicate, parse_predicate

M = TypeVar("M", bound=Model)
Errors = list[tuple[tuple[str | int, ...], ErrorDetails]]
"""Each error, with what is left of its location."""


@dataclass(slots=True)
class _At:
    findings: Findings
    pointer: str
    owner: Literal["document", "node", "predicate"]
    field: str = ""

    def into(self, key: str | int) -> "_At":
        return _At(self.findings, self.pointer, self.owner, self.field + pointer_step(key))

    def refuse(self, code: str, message: str) -> None:
        self.findings.refuse(self.pointer, self.field[1:] or None, code, message)


@dataclass(slots=True)
class _Field:
    name: str
    title: str
    required: bool
    type: Any


def read_draft(written: JsonObject, findings: Findings) -> Document:
    try:
        return Document.model_validate(written)
    except ValidationError as failure:
        errors = [(error["loc"], error) for error in failure.errors(include_url=False)]
    return _model(Document, written, errors, _At(findings, "", "document"))


def read_predicate(written: Json, findings: Findings, pointer: str, field: str) -> Predicate:
    """For a condition inside a formula, which the models leave as plain JSON."""
    try:
        return parse_predicate(written)
    except ValidationError as failure:
        errors = [(error["loc"], error) for error in failure.errors(include_url=False)]
    return _predicate(written, errors, _At(findings, pointer, "predicate", "/" + field))


def _model(model: type[M], written: JsonObject, errors: Errors, at: _At) -> M:
    fields, errors_by_key, values = _fields_of(model), _by_first_step(errors), {}
    for key in written:
        if key not in fields:
            at.into(key).refuse(*words.foreign_key(at.owner, key, fields))
    for key, field in fields.items():
        if key in written or field.required:
            own, value = errors_by_key.get(key, []), written.get(key)
            if own or isinstance(value, dict | list):
                value = _value(field.type, value, own, at.into(key), field.title)
            if value is not _UNREADABLE:
                values[field.name] = value
            elif field.required:
                values[field.name] = _blank(field.type)
    return cast(M, model.model_construct(**values))


_UNREADABLE = object()


def _value(kind: Any, written: Json, errors: Errors, at: _At, title: str) -> Any:
    if kind is Node:
        return _node(written, errors, _At(at.findings, at.pointer + at.field, "node"))
    if kind is Predicate:
        return _predicate(written, errors, _At(at.findings, at.pointer, "predicate", at.field))
    if kind is Document and isinstance(written, dict):
        at = _At(at.findings, at.pointer + at.field, "document")
    if _is_nested(kind) and isinstance(written, dict):
        return _model(kind, written, errors, at)
    container = get_origin(kind)
    member: Any = (get_args(kind) or [None])[-1]
    if container in (list, dict) and isinstance(written, container) and _is_nested(member):
        return _members(member, written, errors, at, title)
    if container is dict and isinstance(written, dict) and at.field == "/schemas":
        return written  # Each schema is checked on its own.
    if errors:
        at.refuse(*words.misfit(at.owner, at.field, title, [error for _, error in errors]))
        return _UNREADABLE
    if isinstance(written, dict) and _is_nested(member):
        return _model(member, written, [], at)
    return written


def _members(kind: Any, written: Json, errors: Errors, at: _At, title: str) -> Any:
    if counts := [error for location, error in errors if not location]:
        at.refuse(*words.misfit(at.owner, at.field, title, counts))
    errors_by_key, members = _by_first_step(errors), {}
    for key, member in written.items() if isinstance(written, dict) else enumerate(written):
        value = _value(kind, member, errors_by_key.get(key, []), at.into(key), "Branch")
        members[key] = _blank(kind) if value is _UNREADABLE else value
    return members if isinstance(written, dict) else list(members.values())


def _node(written: Json, errors: Errors, at: _At) -> Model:
    if model := model_of(written):
        return _model(model, written, _past_tag(errors), at)
    field, code, message = words.unknown_node(written)
    at.findings.refuse(at.pointer, field, code, message)
    match written:
        case {"as": str(name)}:
            # To later steps it is like code: a result of no known type.
            label = str(written.get("label", name))
            return Code.model_construct(node="code", label=label, code="", as_=name)
    return _blank(Node)  # type: ignore[no-any-return]


def _predicate(written: Json, errors: Errors, at: _At) -> Predicate:
    match written:
        case {"predicate": str(name)} if name in PREDICATES:
            return _model(PREDICATES[name], written, _past_tag(errors), at)
    at.refuse("PREDICATE_INVALID", words.unknown_predicate(written))
    return All.model_construct(predicate="all", of=[])


def _blank(kind: Any) -> Any:
    if kind is Node:
        return Chain.model_construct(node="chain", steps=[])
    if kind is Predicate:
        return All.model_construct(predicate="all", of=[])
    if _is_nested(kind):
        needed = [field for field in _fields_of(kind).values() if field.required]
        return kind.model_construct(**{field.name: _blank(field.type) for field in needed})
    plain = get_origin(kind) or kind
    if plain in (list, dict, str):
        return plain()
    return "" if plain is Literal else None if plain is Any else 1


def _is_nested(kind: Any) -> bool:
    return kind is Node or kind is Predicate or (isinstance(kind, type) and issubclass(kind, Model))


def _by_first_step(errors: Errors) -> dict[str | int, Errors]:
    grouped = defaultdict(list)
    for location, error in errors:
        if location:
            grouped[location[0]].append((location[1:], error))
    return grouped


def _past_tag(errors: Errors) -> Errors:
    """Pydantic's locations name the member of a union that it tried."""
    return [(location[1:], error) for location, error in errors]


def json_names(model: type[Model]) -> dict[str, str]:
    return {field.name: key for key, field in _fields_of(model).items()}


@cache
def _fields_of(model: type[Model]) -> dict[str, _Field]:
    """By their names in JSON."""
    hints, fields = get_type_hints(model, include_extras=True), {}
    for name, declared in model.model_fields.items():
        told = [note for note in get_args(hints[name])[1:] if isinstance(note, FieldInfo)]
        alias, title = (told[-1].alias, told[-1].title) if told else (None, None)
        required = declared.is_required()
        fields[alias or name] = _Field(name, title or name, required, _bare(hints[name]))
    return fields


def _bare(hint: Any) -> Any:
    """A type without its annotations, and without the None that stands for leaving it out."""
    members = get_args(hint)
    if get_origin(hint) is Annotated or members[1:] == (type(None),):
        return _bare(members[0])
    return hint
