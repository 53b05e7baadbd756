"""What a webhook was sent, and the value that its mapping makes of that."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParserError
from django.utils.http import parse_header_parameters

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.files import is_file
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.values import as_text, is_number
from agentrun_web.refusals import Invalid, invalid, issue
from agentrun_web.runs.references import FIELD
from agentrun_web.triggers import cells
from agentrun_web.triggers.fields import Field, assembled

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_MOST_PATHS = 100


@dataclass
class Payload:
    value: Json
    """Its files stand in it as file values that are not yet stored."""
    files: dict[str, bytes] = field(default_factory=dict)
    """By digest."""

    def add_file(self, name: str, content: bytes) -> JsonObject:
        self.files[digest := hashlib.sha256(content).hexdigest()] = content
        return {"file": digest, "name": name, "type": "", "bytes": len(content)}


def payload_of(request: HttpRequest) -> Payload:
    """JSON, a form with its files, plain text as `text`, or any other body as `file`."""
    kind, body = request.content_type or "", request.body
    try:
        # Many senders, curl among them, call JSON a form unless told otherwise.
        if kind.endswith("json") or (kind in ("", _FORMS[0]) and body.lstrip()[:1] in (b"{", b"[")):
            return Payload(codec.parse(body) if body.strip() else {})
        if kind in _FORMS or not body:
            return _form(request)
        if kind == "text/plain":
            with suppress(JsonError):
                if isinstance(value := codec.parse(body), dict):
                    return Payload(value)
            return Payload(codec.check({"text": body.decode(request.encoding or "utf-8")}))
    except (JsonError, UnicodeError, LookupError, MultiPartParserError, BadRequest) as error:
        raise invalid("", f"The body cannot be read: {error}.", "PAYLOAD_INVALID") from None
    except SuspiciousOperation:
        raise invalid("", "The form has too many fields or files.", "PAYLOAD_INVALID") from None
    payload = Payload({})
    named = parse_header_parameters(request.headers.get("Content-Disposition", ""))[1]
    payload.value["file"] = payload.add_file(named.get("filename", "file"), body)
    return payload


def _form(request: HttpRequest) -> Payload:
    payload = Payload({})
    lists: dict[str, list[Json]] = dict(request.POST.lists())
    for name, files in request.FILES.lists():
        lists[name] = [payload.add_file(file.name or "file", file.read()) for file in files]
    payload.value = {name: one[0] if len(one) == 1 else one for name, one in lists.items()}
    if request.FILES:  # for senders whose field names vary
        payload.value.setdefault("files", [file for name in request.FILES for file in lists[name]])
    codec.check(payload.value)
    return payload


def paths_in(value: Json) -> list[str]:
    """Only those made of names: a key that looks like data, such as an address, is left out."""

    def paths(value: Json, prefix: str) -> Iterator[str]:
        members = value if isinstance(value, dict) else dict(zip("0", value, strict=False))
        for key, member in members.items():
            if key == "0" or re.fullmatch(r"[A-Za-z_][\w-]{0,40}", key):
                yield prefix + key
                if isinstance(member, dict | list) and not is_file(member):
                    yield from paths(member, f"{prefix}{key}.")

    found = paths(value, "") if isinstance(value, dict | list) else ()
    return [path for _, path in zip(range(_MOST_PATHS), found, strict=False)]


def looked_up(value: Json, path: str) -> Json:
    """A form's field may have dots in its name."""
    return value[path] if isinstance(value, dict) and path in value else resolve(value, path)


def filled(template: str, value: Json) -> Json:
    """A `{path}` that stands alone keeps its type. `ABSENT` if any path leads nowhere."""
    if whole := FIELD.fullmatch(template):
        return looked_up(value, whole[1])
    parts = {path: looked_up(value, path) for path in FIELD.findall(template)}
    if any(part is ABSENT or part is None for part in parts.values()):
        return ABSENT
    return FIELD.sub(lambda found: as_text(parts[found[1]]), template)


def mapped(value: Json, mapping: Mapping[str, str], fields: list[Field]) -> Json:
    """A field with no template takes the payload's value of its own name.

    With neither fields nor a mapping, the result is the payload.
    """
    described = {one.path: one for one in fields}
    others = [Field(tuple(path.split(".")), path, {}) for path in mapping if path not in described]
    if not fields and not others:
        return value
    values, problems = [], []
    for one in _apart([*fields, *others]):
        template = mapping.get(one.path)
        found = filled(template, value) if template else looked_up(value, one.path)
        try:
            if (found := _typed(found, one)) is not ABSENT:
                values.append((one.keys, found))
            elif one.is_required or not fields:
                raise cells.Unreadable(f"The payload has no {template or f'{{{one.path}}}'}.")
        except cells.Unreadable as error:
            problems.append(issue("/input" + one.pointer, str(error), "INPUT_INVALID"))
    if problems:
        raise Invalid(problems)
    return assembled(values)


def _apart(fields: list[Field]) -> list[Field]:
    """Less any that others lie within, as when a newer version has given a field members."""
    parents = {one.keys[:length] for one in fields for length in range(1, len(one.keys))}
    return [one for one in fields if one.keys not in parents]


def _typed(value: Json, field: Field) -> Json:
    """Forms send only text, and senders differ on whether an id is a number."""
    kind = field.schema.get("type")
    is_text = kind in (None, "string") and not field.is_file
    if value is ABSENT or (value is None and kind and not field.may_be_null):
        return field.schema.get("default", ABSENT)
    if kind == "string" and is_number(value):
        return as_text(value)
    if kind == "array" and is_file(value):
        return [value]
    if isinstance(value, str) and not is_text:
        if not (text := value.strip()):
            return ABSENT
        return cells.reader(field.schema, [text], cells.Style(points_are_decimal=True))(text)
    return value
