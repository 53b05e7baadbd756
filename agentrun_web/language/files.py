"""File values: `{file, name, type, bytes}`, where `file` is the SHA-256 of the content."""

from collections.abc import Callable, Iterator

from agentrun_web.language.codec import Json, JsonObject, pointer_step

_FIELDS = {"file", "name", "type", "bytes"}


def is_file(value: Json) -> bool:
    return type(value) is dict and value.keys() == _FIELDS and isinstance(value["file"], str)


def files_in(value: Json, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    if is_file(value):
        yield pointer, value
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(member, dict | list):
                yield from files_in(member, pointer + pointer_step(key))


def with_files_as(value: Json, change: Callable[[JsonObject], Json]) -> Json:
    if is_file(value):
        return change(value)
    if isinstance(value, dict):
        return {key: with_files_as(member, change) for key, member in value.items()}
    return [with_files_as(member, change) for member in value] if isinstance(value, list) else value
