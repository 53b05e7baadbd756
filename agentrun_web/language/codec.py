"""The one JSON codec.

Big integers, key order and NUL are kept. NaN, infinities, lone surrogates and nesting past
`MAX_DEPTH` are refused, with the place named. Values from outside pass `parse` or `check` once;
after that `encode` and `decode` trust them.
"""

import json
import math
from typing import Any, TypeAlias

from pydantic_core import to_json

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

MAX_DEPTH = 128
MOST_VALUES = 2_000_000
_COUNTED_AT_ONCE = 2**16
# Python refuses to convert integers of more than 4,300 digits to and from text.
_INTEGER_BOUND = 10**4000


class JsonError(ValueError):
    """Something that is not plain JSON. `pointer` is the JSON Pointer to it."""

    def __init__(self, cause: str, pointer: str = "") -> None:
        super().__init__(f"{pointer}: {cause}" if pointer else cause)
        self.cause = cause
        self.pointer = pointer


def pointer_step(key: str | int) -> str:
    return "/" + str(key).replace("~", "~0").replace("/", "~1")


def parse(source: bytes | str, *, envelope: int = 0) -> Json:
    """Read JSON that came from outside. `envelope` outer levels do not count as nesting."""
    if len(source) > 2 * MOST_VALUES and _has_too_many_values(source):
        raise JsonError(f"there are more than {MOST_VALUES:,} values")
    try:
        value = json.loads(source)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise JsonError(f"not valid JSON at {place}: {error.msg}") from None
    except UnicodeDecodeError as error:
        raise JsonError(f"byte {error.start + 1} is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise JsonError(f"nested more than {MAX_DEPTH} levels deep") from None
    except ValueError:
        raise JsonError("a number has more than 4,000 digits") from None
    return check(value, -envelope)


def _has_too_many_values(source: bytes | str) -> bool:
    """Counted before they are read, since a value takes up to thirty times its text's memory."""

    def marks(text: bytes) -> int:
        return sum(map(text.count, (b",", b"[", b"{")))

    text = source.encode(errors="replace") if isinstance(source, str) else source
    if marks(text) <= MOST_VALUES:
        return False
    text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    count = is_quoted = 0
    for start in range(0, len(text), _COUNTED_AT_ONCE):
        pieces = text[start : start + _COUNTED_AT_ONCE].split(b'"')
        if (count := count + marks(b"".join(pieces[is_quoted::2]))) > MOST_VALUES:
            return True
        is_quoted = (is_quoted + len(pieces) - 1) % 2
    return False


def check(value: object, depth: int = 0) -> Json:
    """Return `value` if it is plain JSON that survives storage unchanged."""
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise JsonError("the text holds half of a character (a lone surrogate)") from None
    elif isinstance(value, dict | list):
        _check_members(value, depth + 1)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise JsonError(f"{value} is not a finite number")
    elif isinstance(value, int):
        if abs(value) >= _INTEGER_BOUND:
            raise JsonError("the number has more than 4,000 digits")
    elif value is not None:
        raise JsonError(f"a {type(value).__name__} is not a JSON value")
    return value


def _check_members(container: dict[Any, Any] | list[Any], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise JsonError(f"nested more than {MAX_DEPTH} levels deep")
    if isinstance(container, dict):
        try:
            check("".join(container))
        except TypeError:
            raise JsonError("an object has a key that is not text") from None
    for key, member in container.items() if isinstance(container, dict) else enumerate(container):
        try:
            check(member, depth)
        except JsonError as error:
            raise JsonError(error.cause, pointer_step(key) + error.pointer) from None


encode = to_json
"""Returns UTF-8 with no spaces, unless it is given an `indent`."""


def decode(stored: bytes | str) -> Json:
    return json.loads(stored)
