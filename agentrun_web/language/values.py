"""What the language means by equal, a number, or filled in. A boolean is never a number."""

from decimal import Decimal

from agentrun_web.language import codec
from agentrun_web.language.codec import Json

_NUMBERS = (int, float, Decimal)
_KINDS = {bool: "boolean", str: "string", list: "array", dict: "object", type(None): "null"}
_LARGEST_PLAIN_FLOAT = 1e21


def is_number(value: Json) -> bool:
    return type(value) in _NUMBERS


def kind_of(value: Json) -> str:
    """Its JSON type, or "absent"."""
    return "number" if is_number(value) else _KINDS.get(type(value), "absent")


def same(one: Json, other: Json) -> bool:
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def is_concrete(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(is_concrete, value.values() if isinstance(value, dict) else value))
    return bool(value.strip()) if isinstance(value, str) else isinstance(value, int | float)


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else codec.encode(_tidy(value)).decode()


def identity(value: Json) -> bytes:
    """Equal for values that are the `same`."""
    return codec.encode(_tidy(value, sort=True))


def _tidy(value: Json, sort: bool = False) -> Json:
    if isinstance(value, dict):
        return {key: _tidy(value[key], sort) for key in (sorted(value) if sort else value)}
    if isinstance(value, list):
        return [_tidy(member, sort) for member in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_PLAIN_FLOAT:
        return int(value)
    return value
