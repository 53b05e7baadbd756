"""The fields of a form for a value of some schema.

Each field posts its own kind beside its value, so that `reading` needs no schema, and whatever a
schema leaves undescribed comes back as it went out.
"""

from dataclasses import dataclass, field

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.files import is_file
from agentrun_web.language.naming import label_of, plain_schema
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.values import as_text, kind_of, same
from agentrun_web.refusals import Refusal

_MOST_RADIOS = 6
_DEEPEST_BLANK = 6
_LONGEST_LINE = 200


@dataclass
class Option:
    value: str
    label: str
    meaning: str
    is_chosen: bool


@dataclass
class Field:
    name: str
    label: str
    kind: str
    """object, array, choice, file, string, number or any."""
    help: str = ""
    is_required: bool = False
    problem: str = ""
    control: str = ""
    text: str = ""
    example: str = ""
    was: str = ""
    """The value as JSON, where its text alone would not bring it back."""
    empty: str = ""
    """What leaving it empty means, as JSON. Otherwise the value is left out."""
    key: str = ""
    """Within its parent: its key as JSON, or its row's token."""
    options: list[Option] = field(default_factory=list)
    members: list["Field"] = field(default_factory=list)
    blank_row: "Field | None" = None


class Fields:
    def __init__(self, root: JsonObject, problems: dict[str, str] | None = None) -> None:
        """`problems` are by JSON Pointer. Those that find their field are taken out."""
        self._root = root
        self._problems = {} if problems is None else problems

    def of(
        self,
        written: Json,
        value: Json,
        name: str,
        key: str,
        pointer: str,
        is_required: bool = True,
    ) -> Field:
        schema, may_be_null = plain_schema(written, self._root)
        if value is ABSENT and "default" in schema:
            value = schema["default"]
        made = Field(name, label_of(key, schema), _kind(schema, value, name))
        made.help, made.problem = (
            str(schema.get("description", "")),
            self._problems.pop(pointer, ""),
        )
        made.is_required = is_required and not may_be_null
        if value is None or (is_required and may_be_null):
            made.empty = "null"
        elif is_required or value in ("", [], {}):
            made.empty = {"string": '""', "object": "{}", "array": "[]"}.get(made.kind, "")
        if made.kind == "object":
            self._object(made, schema, value if isinstance(value, dict) else {}, pointer)
        elif made.kind == "array":
            self._array(made, schema, value, pointer)
        else:
            _leaf(made, schema, value)
        return made

    def _object(self, made: Field, schema: JsonObject, value: JsonObject, pointer: str) -> None:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        for index, key in enumerate(dict.fromkeys([*properties, *required, *value])):
            is_required = key in required and (made.is_required or bool(value))
            member = self.of(
                properties.get(key, schema.get("additionalProperties")),
                value.get(key, ABSENT),
                f"{made.name}.{index}",
                key,
                pointer + pointer_step(key),
                is_required,
            )
            member.key = codec.encode(key).decode()
            made.members.append(member)

    def _array(self, made: Field, schema: JsonObject, value: Json, pointer: str) -> None:
        def row(token: str, item: Json, like: Json) -> Field:
            member = self.of(like, item, f"{made.name}.{token}", "", f"{pointer}/{token}")
            member.key, member.label = token, f"An item of {made.label}"
            return member

        items = (
            value
            if isinstance(value, list)
            else [ABSENT] * (made.is_required and bool(schema.get("minItems")))
        )
        made.members = [
            row(str(index), item, schema.get("items")) for index, item in enumerate(items)
        ]
        like = schema.get("items") or _schema_like(items[0] if items else ABSENT)
        made.blank_row = row(f"ROW{made.name.count('.')}TOKEN", ABSENT, like)


def _schema_like(value: Json) -> JsonObject:
    if isinstance(value, dict):
        return {
            "type": "object",
            "properties": {key: _schema_like(one) for key, one in value.items()},
        }
    return {} if value is None or value is ABSENT else {"type": kind_of(value)}


def _kind(schema: JsonObject, value: Json, name: str) -> str:
    declared = schema.get("type") or ("object" if "properties" in schema else None)
    declared = {"integer": "number"}.get(declared, declared) if isinstance(declared, str) else None
    kind = declared or kind_of(value)
    if schema.get("format") == "file" or is_file(value):
        return "file"
    if "enum" in schema or "const" in schema or kind == "boolean":
        return "choice"
    if kind in ("object", "array"):
        is_open = (
            kind == "object"
            and not schema.get("properties")
            and not (isinstance(value, dict) and value)
        )
        is_endless = value is ABSENT and name.count(".") > _DEEPEST_BLANK
        is_other = value not in (ABSENT, None) and kind_of(value) != kind
        return "any" if is_open or is_endless or is_other else kind
    return kind if kind in ("string", "number") else "any"


def _leaf(made: Field, schema: JsonObject, value: Json) -> None:
    has_value = value is not ABSENT and value is not None
    if made.kind == "choice":
        made.options = _options(schema, value)
        made.control = (
            "radio" if len(made.options) <= _MOST_RADIOS and made.is_required else "select"
        )
        return
    if has_value:
        made.text = str(value["name"]) if is_file(value) else as_text(value)
        if made.kind == "any" and not isinstance(value, str):
            made.text = codec.encode(value, indent=2).decode()
        if (
            made.kind in ("file", "any")
            or type(value) is float
            or not made.text.isprintable()
            or kind_of(value) != made.kind
        ):
            made.was = codec.encode(value).decode()
    if made.kind == "any" and schema.get("type") == "object":
        made.help = made.help or "No fields are described for this, so write it as JSON."
        made.empty = made.empty or ("{}" if made.is_required else "")
    if isinstance(examples := schema.get("examples"), list) and examples:
        made.example = as_text(examples[0])
    is_date = schema.get("format") == "date" and len(made.text) in (0, 10)
    is_long = (
        schema.get("maxLength", 0) > _LONGEST_LINE
        or len(made.text) > 60
        or "\n" in made.text
        or "\r" in made.text
    )
    made.control = "date" if is_date else "area" if is_long or made.kind == "any" else "line"


def _options(schema: JsonObject, value: Json) -> list[Option]:
    choices = [schema["const"]] if "const" in schema else schema.get("enum", [True, False])
    criteria = schema["criteria"] if isinstance(schema.get("criteria"), dict) else {}
    options = []
    for choice in choices:
        text = as_text(choice)
        label, meaning = {"true": "Yes", "false": "No"}.get(text, text), criteria.get(text) or ""
        if meaning and (type(choice) is int or text.startswith("item_")):  # the code means nothing
            label, meaning = meaning, ""
        if choice is not None:
            options.append(
                Option(codec.encode(choice).decode(), label, meaning, same(choice, value))
            )
    return options


def problems_of(refusal: Refusal) -> dict[str, str]:
    whole = {"path": refusal.facts.get("path", ""), "message": refusal.message}
    issues = refusal.facts.get("issues") or [whole]
    return {issue["path"]: issue["message"] for issue in reversed(issues)}
