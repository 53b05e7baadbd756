"""The value that a form of `fields` has posted. Whether it fits its schema is checked elsewhere."""

import re
from contextlib import suppress
from decimal import Decimal

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError
from agentrun_web.language.operations import plain
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.values import as_text
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import invalid
from agentrun_web.runs.files import LARGEST_FILE, upload

# Not "1,250": that is a thousand and a quarter, or one and a quarter, depending on who wrote it.
_NUMBER = re.compile(r"[+-]?(\d{1,3900}\.?\d{0,99}|\.\d{1,99})([eE][+-]?\d{1,2})?", re.ASCII)


def posted_value(request: SignedInRequest, name: str) -> Json:
    """`ABSENT` if it was left out."""
    try:
        value = _read(request, name)
        return value if value is ABSENT else codec.check(value)
    except JsonError as error:
        raise invalid("", f"The form holds something that cannot be stored: {error}.") from None


def _read(request: SignedInRequest, name: str) -> Json:
    post = request.POST
    if name.count(".") > codec.MAX_DEPTH:
        raise JsonError("it is nested too deeply")
    kind, keys = post.get(name), list(dict.fromkeys(post.getlist(f"{name}:keys")))
    value: Json
    if kind == "object":
        members = (
            (str(codec.parse(key)), _read(request, f"{name}.{at}")) for at, key in enumerate(keys)
        )
        value = {key: member for key, member in members if member is not ABSENT} or ABSENT
    elif kind == "array":
        rows = (_read(request, f"{name}.{token}") for token in keys)
        value = [row for row in rows if row is not ABSENT] or ABSENT
    elif kind == "file" and (files := request.FILES.getlist(f"{name}:value")):
        value = upload(files[0].name or "", files[0].read(LARGEST_FILE + 1), by=request.user)
    else:
        was = codec.parse(post[f"{name}:was"]) if f"{name}:was" in post else ABSENT
        value = was if kind == "file" else _leaf(kind, post.get(f"{name}:value", ""), was)
    empty = post.get(f"{name}:empty")
    return codec.parse(empty) if value is ABSENT and empty else value


def _leaf(kind: str | None, typed: str, was: Json) -> Json:
    text = _as_a_browser_sends(typed)
    if was is not ABSENT and text == _as_a_browser_sends(as_text(was)):
        return was
    if not (text if kind == "string" else text.strip()):
        return ABSENT
    if kind == "number" and _NUMBER.fullmatch(text.strip()):
        return plain(Decimal(text.strip()))
    if kind in ("choice", "any"):
        with suppress(JsonError):
            return codec.parse(text)
    return text


def _as_a_browser_sends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")
