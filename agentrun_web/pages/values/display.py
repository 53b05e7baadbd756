"""A value as labelled fields, lists and tables. All of it is escaped."""

import re
from collections.abc import Iterator

from django.template.defaultfilters import filesizeformat
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.files import is_file
from agentrun_web.language.naming import label_of, plain_schema
from agentrun_web.language.values import as_text, is_number

_MOST_COLUMNS = 8
_ROWS_PER_BLOCK = 250
# It ends with the text, or else with a line, or else with a word.
_BLOCK_OF_TEXT = re.compile(r".{1,20000}\Z|.{10000,20000}\n|.{10000,20000}\s|.{20000}", re.DOTALL)


class Display:
    def __init__(
        self, root: JsonObject, files_url: str, *, most_values: int, most_characters: int
    ) -> None:
        self._root, self._files_url = root, files_url
        self._values_left, self._characters_left = most_values, most_characters

    def of(self, value: Json, written: Json) -> SafeString:
        schema = plain_schema(written, self._root)[0]
        self._values_left -= 1
        if is_file(value):
            return self._file(value)
        if value is None or value in ("", [], {}):
            return format_html('<span class="muted">{}</span>', "None" if value == [] else "Empty")
        if isinstance(value, dict):
            return self._fields(value, schema.get("properties", {}))
        if isinstance(value, list):
            return self._list(value, plain_schema(schema.get("items"), self._root)[0])
        if isinstance(value, bool):
            return format_html("{}", "Yes" if value else "No")
        text = as_text(value)
        shown = text[: max(self._characters_left, 200)]
        self._characters_left -= len(shown)
        blocks = [
            format_html('<div class="text">{}</div>', block)
            for block in _BLOCK_OF_TEXT.findall(shown)
        ]
        return _in_turn(blocks, _rest(len(text) - len(shown), "characters"))

    def _file(self, file: JsonObject) -> SafeString:
        size = filesizeformat(file["bytes"]) if is_number(file["bytes"]) else ""
        if not (self._files_url and file["file"].isalnum()):
            return format_html("{}", file["name"])
        link = '<p><a href="{}{}/" target="_blank">{}</a> <span class="muted">{}</span></p>'
        return format_html(link, self._files_url, file["file"], file["name"], size)

    def _fields(self, value: JsonObject, properties: JsonObject) -> SafeString:
        rows = []
        for key, member in value.items():
            if self._values_left > 0:
                label = label_of(key, plain_schema(properties.get(key), self._root)[0])
                rows.append(
                    (
                        "block" if _is_nested(member) else "",
                        label,
                        self.of(member, properties.get(key)),
                    )
                )
        cells = format_html_join("", '<dt class="{0}">{1}</dt><dd class="{0}">{2}</dd>', rows)
        return format_html(
            '<dl class="values">{}</dl>{}', cells, _rest(len(value) - len(rows), "fields")
        )

    def _list(self, items: list[Json], schema: JsonObject) -> SafeString:
        columns = _columns(items)
        properties, rows = schema.get("properties", {}), []
        for item in items:
            if self._values_left <= 0:
                break
            cells = (
                ("number" * is_number(item.get(key)), self.of(item.get(key), properties.get(key)))
                for key in columns
            )
            rows.append(
                [
                    format_html_join("", '<td class="{}">{}</td>', cells)
                    if columns
                    else self.of(item, schema)
                ]
            )
        rest = _rest(len(items) - len(rows), "items")
        if not columns:
            listed = '<ol class="value-list" start="{}">{}</ol>'
            blocks = [format_html(listed, *block) for block in _blocks("<li>{}</li>", rows)]
            return _in_turn(blocks, rest)
        titles = (
            (
                "number" * is_number(items[0].get(key)),
                label_of(key, plain_schema(properties.get(key), self._root)[0]),
            )
            for key in columns
        )
        table = '<table class="table value-table"><tr>{}</tr>{}</table>'
        heading = format_html_join("", '<th class="{}">{}</th>', titles)
        blocks = [format_html(table, heading, block) for _, block in _blocks("<tr>{}</tr>", rows)]
        return _in_turn(blocks, rest)


def _blocks(row: str, rows: list[list[SafeString]]) -> Iterator[tuple[int, SafeString]]:
    """Each with the number of its first row."""
    for start in range(0, len(rows), _ROWS_PER_BLOCK):
        yield start + 1, format_html_join("", row, rows[start : start + _ROWS_PER_BLOCK])


def _in_turn(blocks: list[SafeString], rest: str) -> SafeString:
    """A browser lays the later ones out only as they come near. All at once can take seconds."""
    later = [f'<div class="later">{block}</div>' for block in blocks[1:]]
    return SafeString("".join([*blocks[:1], *later, rest]))


def _is_nested(value: Json) -> bool:
    return isinstance(value, dict | list) and bool(value) and not is_file(value)


def _columns(items: list[Json]) -> list[str]:
    """Empty unless the items make a table: flat records of short values."""
    columns: dict[str, None] = {}
    for item in items:
        if not isinstance(item, dict) or is_file(item):
            return []
        if any(
            _is_nested(one) or (isinstance(one, str) and len(one) > 120) for one in item.values()
        ):
            return []
        columns |= dict.fromkeys(item)
    return list(columns) if len(columns) <= _MOST_COLUMNS else []


def _rest(count: int, things: str) -> str:
    return (
        format_html('<p class="help">{} more {} are not shown.</p>', f"{count:,}", things)
        if count
        else ""
    )
