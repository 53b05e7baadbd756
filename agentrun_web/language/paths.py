"""Dotted paths into the state, and execution paths into the document."""

import re
from functools import lru_cache
from typing import Any

from agentrun_web.language.codec import Json

ABSENT: Any = type("Absent", (), {"__repr__": lambda _: "ABSENT"})()
"""What a path that leads nowhere gives. It is not null."""

_INDEX = re.compile(r"0|[1-9][0-9]{0,17}")
_VISIT = re.compile(r"/(?:items|iterations)/\d+(?=/|$)|/turns/\d+(?:/calls/\d+)?$")


@lru_cache(maxsize=8192)
def _segments(path: str) -> list[str]:
    return path.split(".") if path else []


def resolve(value: Json, path: str) -> Json:
    for segment in _segments(path):
        if isinstance(value, dict):
            value = value.get(segment, ABSENT)
        elif isinstance(value, list) and _INDEX.fullmatch(segment) and int(segment) < len(value):
            value = value[int(segment)]
        else:
            return ABSENT
    return value


def replace(root: Json, path: str, value: Json) -> Json:
    """A copy of `root` with `value` at `path`. Raises LookupError if nothing can hold it there."""
    if not path:
        return value
    segment, _, rest = path.partition(".")
    inner = resolve(root, segment)
    if isinstance(root, dict) and not (rest and inner is ABSENT):
        return root | {segment: replace(inner, rest, value)}
    if isinstance(root, list) and segment and inner is not ABSENT:
        return [*root[: int(segment)], replace(inner, rest, value), *root[int(segment) + 1 :]]
    raise LookupError(path)


def within(path: str, outer: str) -> bool:
    return path == outer or path.startswith(outer + ".")


@lru_cache(maxsize=4096)
def node_pointer(execution_path: str) -> str:
    """The JSON Pointer to the node that runs at this execution path."""
    return _VISIT.sub("", execution_path)
