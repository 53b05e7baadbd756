"""Stores each large value once per run.

A stored payload is JSON with `null` where its large members were, and a list of `[key, digest]`
that says which part fills each hole. Parts are stored in the same way.
"""

from collections.abc import Callable
from typing import NamedTuple

from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.runs.chain import payload_digest

LARGE_BYTES = 2048
# Each level encodes its members again, so a bound keeps the cost linear in the payload's size.
_DEEPEST_PART = 5


class Stored(NamedTuple):
    parts: str
    payload: str


def split(
    value: Json,
    text: bytes,
    key: bytes,
    is_known: Callable[[str], bool],
    new_parts: dict[str, Stored],
    depth: int = 0,
) -> Stored:
    """`text` is `value` encoded. Parts that the run lacks are added to `new_parts`."""
    if len(text) < LARGE_BYTES or depth == _DEEPEST_PART or not isinstance(value, dict | list):
        return Stored("", text.decode())
    rest = value.copy()
    holes = []
    for name, member in value.items() if isinstance(value, dict) else enumerate(value):
        if len(member_text := codec.encode(member)) >= LARGE_BYTES:
            digest = payload_digest(key, member_text).hex()
            if digest not in new_parts and not is_known(digest):
                new_parts[digest] = split(member, member_text, key, is_known, new_parts, depth + 1)
            rest[name] = None
            holes.append((name, digest))
    if not holes:
        return Stored("", text.decode())
    return Stored(codec.encode(holes).decode(), codec.encode(rest).decode())


def join(stored: Stored, part: Callable[[str], Json]) -> Json:
    value = codec.decode(stored.payload)
    if stored.parts:
        for name, digest in codec.decode(stored.parts):
            value[name] = part(digest)
    return value
