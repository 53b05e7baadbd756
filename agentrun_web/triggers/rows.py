"""Turning the rows of a table into inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.issues import did_you_mean
from agentrun_web.refusals import Invalid, invalid
from agentrun_web.triggers import cells
from agentrun_web.triggers.cells import Mark, Order, Style, Unreadable
from agentrun_web.triggers.fields import Field, assembled, fields_of
from agentrun_web.triggers.tables import letters, plain_name, problem_at, read_table
from agentrun_web.triggers.workbooks import Broken


@dataclass(frozen=True)
class Reading:
    """How to read a file, where the file itself leaves a doubt."""

    columns: Mapping[str, str | int | None] | None = None
    """By a field's path: its column's name or index, or None for none. Others go by name."""
    decimal: Mark | None = None
    dates: Order | None = None
    encoding: str = ""
    sheet: str = ""
    heading_row: int | None = None
    skip_duplicates: bool = False


class Rows:
    def __init__(self, content: bytes, schema: JsonObject, reading: Reading) -> None:
        fields, chosen = fields_of(schema), reading.columns or {}
        names = {name for field in fields for name in _names_of(field)}
        names.update(plain_name(one) for one in chosen.values() if isinstance(one, str))
        self.table = table = read_table(
            content,
            names - {""},
            encoding=reading.encoding,
            sheet=reading.sheet,
            heading_row=reading.heading_row,
        )
        # A workflow that describes no fields gets every column, as text.
        self.fields = fields or [Field((name,), name, {}) for name in dict.fromkeys(table.columns)]
        if unknown := chosen.keys() - {field.path for field in self.fields}:
            raise invalid("/columns", f'The input has no field "{min(unknown)}".')
        self._doubts: list[JsonObject] = []
        self.sources = {field.path: self._source(field, chosen) for field in self.fields}
        """The index of each field's column, if it has one."""
        self._readers = self._make_readers(reading)

    def _source(self, field: Field, chosen: Mapping[str, str | int | None]) -> int | None:
        columns, wanted = self.table.columns, chosen.get(field.path, field.path)
        if isinstance(wanted, str):
            names = [plain_name(wanted)] if field.path in chosen else _names_of(field)
            found = self._columns_named(wanted, names)
        else:
            found = [wanted] if wanted in range(len(columns)) else []
        if len(found) > 1:
            both = " and ".join(letters(at) for at in found if at is not None)
            self._doubt(columns[found[0] or 0], f"Columns {both} have this name. Rename one.")
        elif not found and (_needs_cell(field) or chosen.get(field.path) is not None):
            hint = did_you_mean(str(wanted), columns) if wanted else ""
            cause = "A file cannot come from a spreadsheet." if field.is_file else hint
            self._doubt(str(wanted or field.path), f"It is needed, but missing. {cause.strip()}")
        return found[0] if found else None

    def _columns_named(self, exactly: str, names: list[str]) -> list[int | None]:
        columns = list(enumerate(self.table.columns))
        matches = [[at for at, column in columns if column == exactly]]
        taken = {field.path for field in self.fields}
        for name in filter(None, names):
            matches.append([at for at, c in columns if plain_name(c) == name and c not in taken])
        return list(next(filter(None, matches), []))

    def _doubt(self, column: str, message: str) -> None:
        row = self.table.heading_row
        self._doubts.append(problem_at(row, column, message.strip(), "COLUMN_INVALID"))

    def _make_readers(self, reading: Reading) -> dict[str, Callable[[str], Json]]:
        filled = {
            path: [row[at] for row in self.table.rows.values() if row[at]]
            for path, at in self.sources.items()
            if at is not None
        }
        marks = {
            field.path: cells.mark_shown(filled[field.path])
            for field in self.fields
            if field.path in filled and field.schema.get("type") in ("number", "integer")
        }
        shown = set(filter(None, marks.values()))
        usual = Style(dates=reading.dates, points_are_decimal=self.table.separator == ",")
        of_the_file = shown.pop() if len(shown) == 1 else None
        return {
            field.path: cells.reader(
                field.schema,
                filled[field.path],
                replace(usual, decimal=reading.decimal or marks.get(field.path) or of_the_file),
            )
            for field in self.fields
            if field.path in filled
        }

    def require_columns(self) -> None:
        if self._doubts:
            raise Invalid(self._doubts)
        if not self._readers:
            message = "No column has the name of one of the workflow's fields."
            first = self.table.columns[0]
            raise Invalid([problem_at(self.table.heading_row, first, message, "COLUMN_INVALID")])

    def input_of(self, number: int) -> JsonObject:
        values, problems, row = [], [], self.table.rows[number]
        for field in self.fields:
            at = self.sources[field.path]
            try:
                if at is not None and (cell := row[at]):
                    if isinstance(cell, Broken):
                        raise Unreadable(f"The cell holds {cell}.")
                    values.append((field.keys, self._readers[field.path](cell)))
                elif _needs_cell(field):
                    raise Unreadable("This is needed, but empty.")
                elif field.is_required or "default" in field.schema:
                    values.append((field.keys, field.schema.get("default")))
            except Unreadable as error:
                problems.append(self.problem(number, field.pointer, str(error), "CELL_INVALID"))
        if problems:
            raise Invalid(problems)
        return assembled(values)

    def problem(self, number: int, pointer: str, message: str, code: str) -> JsonObject:
        """`pointer` is into the input."""
        for field in self.fields:
            if f"{pointer}/".startswith(f"{field.pointer}/"):
                at, inner = self.sources[field.path], pointer.removeprefix(field.pointer)
                column = field.path if at is None else self.table.columns[at]
                return problem_at(number, column, f"{inner}: {message}" if inner else message, code)
        return problem_at(number, pointer[1:] or None, message, code)


def _names_of(field: Field) -> list[str]:
    return [plain_name(field.path), plain_name(field.label)]


def _needs_cell(field: Field) -> bool:
    return field.is_required and not field.may_be_null and "default" not in field.schema
