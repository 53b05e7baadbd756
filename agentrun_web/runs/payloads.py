"""Stores each large value once per run.

A stored payload is JSON with `null` where its large members were, and a list of `[key, digest]`
that says which part fills each hole. Parts are stored in the same way.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.runs.chain import Digester

LARGE_BYTES = 2048
# Each level may encode its members again, so a bound keeps the cost linear in the payload's size.
_DEEPEST_PART = 5
_SHORT_TEXT = LARGE_BYTES // 8  # no character takes over six bytes
_MARK = b'[""]'
_Text = bytes | memoryview


class Stored(NamedTuple):
    parts: str
    payload: str


def split(
    value: Json,
    text: _Text,
    digest_of: Digester,
    is_known: Callable[[str], bool],
    new_parts: dict[str, Stored],
    depth: int = 0,
) -> Stored:
    """`text` is `value` encoded. Parts that the run lacks are added to `new_parts`."""
    if len(text) < LARGE_BYTES or depth == _DEEPEST_PART or not isinstance(value, dict | list):
        return Stored("", str(text, "utf-8"))
    rest = value.copy()
    holes = []
    for name, member_text in _member_texts(value, text):
        if len(member_text) >= LARGE_BYTES:
            digest = digest_of(member_text).hex()
            if digest not in new_parts and not is_known(digest):
                new_parts[digest] = split(
                    value[name], member_text, digest_of, is_known, new_parts, depth + 1
                )
            rest[name] = None
            holes.append((name, digest))
    if not holes:
        return Stored("", str(text, "utf-8"))
    return Stored(codec.encode(holes).decode(), codec.encode(rest).decode())


def _member_texts(value: Json, text: _Text) -> Iterator[tuple[Any, _Text]]:
    """Of those that may be large. If an object has only one, it need not be encoded again."""
    members = value.items() if isinstance(value, dict) else enumerate(value)
    names = [name for name, member in members if _may_be_large(member)]
    if isinstance(value, dict) and len(names) == 1:
        # The others hold no list, and the quotes in their text are escaped.
        before, _, after = codec.encode(value | {names[0]: [""]}).partition(_MARK)
        yield names[0], memoryview(text)[len(before) : len(text) - len(after)]
    else:
        yield from ((name, codec.encode(value[name])) for name in names)


def _may_be_large(value: Json) -> bool:
    return isinstance(value, dict | list) or (isinstance(value, str) and len(value) > _SHORT_TEXT)


def join(stored: Stored, part: Callable[[str], Json]) -> Json:
    value = codec.decode(stored.payload)
    if stored.parts:
        for name, digest in codec.decode(stored.parts):
            value[name] = part(digest)
    return value
