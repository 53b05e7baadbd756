"""Shapes in plain words, and where a value of one shape would not fit another."""

from collections.abc import Iterator

from agentrun_web.language.checker.shapes import KINDS, Shape, among
from agentrun_web.language.codec import Json, encode
from agentrun_web.language.issues import did_you_mean, listed
from agentrun_web.language.operations import KIND_WORDS
from agentrun_web.language.values import kind_of

_MAX_DEPTH = 6


def is_file(shape: Shape) -> bool:
    return shape.schema is not None and shape.schema.get("format") == "file"


def is_known(shape: Shape) -> bool:
    return bool(shape.kinds) and len(shape.kinds - {"null"}) < len(KINDS) - 1


def in_words(shape: Shape) -> str:
    if is_file(shape):
        return "a file"
    return kinds_in_words(shape.kinds - {"null"} or shape.kinds)


def kinds_in_words(kinds: frozenset[str] | set[str]) -> str:
    return listed(word for kind, word in KIND_WORDS.items() if kind in kinds)


def quoted(value: Json) -> str:
    return encode(value).decode()


def why_never(shape: Shape, value: Json) -> str | None:
    """How "it is …" goes on, if something of this shape cannot be the scalar `value`."""
    if kind_of(value) not in shape.kinds:
        return in_words(shape) if shape.kinds else None
    if value is not None and shape.choices is not None and not among(value, shape.choices):
        return listed(map(quoted, shape.choices))
    if kind_of(value) == "number":
        if shape.lowest is not None and value < shape.lowest:
            return f"at least {quoted(shape.lowest)}"
        if shape.highest is not None and value > shape.highest:
            return f"at most {quoted(shape.highest)}"
        if (shape.schema or {}).get("type") == "integer" and value % 1:
            return "a whole number"
    return None


def unfit(given: Shape, wanted: Shape, at: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each place in `given` that does not fit, with the rest of a sentence about that place."""
    if not is_known(given) or not is_known(wanted) or given is wanted or len(at) > _MAX_DEPTH:
        return
    place = ".".join(at)
    if foreign := given.kinds - wanted.kinds:
        verb = "is" if foreign == given.kinds else "may be"
        yield place, f"must be {in_words(wanted)}, but {verb} {kinds_in_words(foreign)}."
        return
    for choice in given.choices or ():
        if allowed := why_never(wanted, choice):
            verb = "is" if len(given.choices or ()) == 1 else "may be"
            yield place, f"must be {allowed}, but {verb} {quoted(choice)}."
            return
    if "array" in given.kinds and given.items and wanted.items:
        yield from unfit(given.items, wanted.items, (*at, "0"))
    if "object" in given.kinds and len(wanted.variants) < 2:
        yield from _unfit_fields(given, wanted, at)


def _unfit_fields(given: Shape, wanted: Shape, at: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for name, slot in wanted.fields.items():
        have = given.fields.get(name)
        if slot.always and (not have.always if have else given.closed):
            yield ".".join((*at, name)), f"is needed, but {'may be' if have else 'is'} missing."
    for name, have in given.fields.items():
        if name in wanted.fields or wanted.rest:
            shape = wanted.fields[name].shape if name in wanted.fields else wanted.rest
            yield from unfit(have.shape, shape or have.shape, (*at, name))
        elif wanted.closed:
            yield ".".join((*at, name)), "is not expected." + did_you_mean(name, wanted.fields)
