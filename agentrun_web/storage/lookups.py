"""Queries by text keys, which the ORM compiles once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model, QuerySet

from agentrun_web.storage.instances import loaded
from agentrun_web.storage.statements import Row, execute, marks

M = TypeVar("M", bound=Model)

_KEY = "\N{OBJECT REPLACEMENT CHARACTER}"


class _Selected(NamedTuple):
    """Where one model is in a row, and those that `select_related` joins to it."""

    model: type[Model]
    names: list[str]
    columns: slice
    joined: dict[str, "_Selected"]

    @classmethod
    def of(cls, info: dict[str, Any], select: list[Any]) -> "_Selected":
        places, related = info["select_fields"], info.get("related_klass_infos", ())
        columns = slice(places[0], places[-1] + 1)
        names = [column.target.attname for column, *_ in select[columns]]
        joined = {one["field"].name: cls.of(one, select) for one in related}
        return cls(info["model"], names, columns, joined)

    def read(self, row: Row) -> Any:
        values = row[self.columns]
        if values[0] is None:  # the id, which an outer join has not found
            return None
        related = {name: one.read(row) for name, one in self.joined.items()}
        return loaded(self.model, dict(zip(self.names, values, strict=True)), **related)


class Lookup(Generic[M]):
    def __init__(self, rows: Callable[[], QuerySet[M]], field: str = "pk") -> None:
        self._rows, self._field = rows, field

    @cached_property
    def _compiled(self) -> tuple[Any, str, Sequence[object], Any, _Selected]:
        rows = self._rows().filter(**{f"{self._field}__in": [_KEY]})
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()
        assert values[-1] == _KEY
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        selected = _Selected.of(compiler.klass_info, compiler.select)
        return compiler, sql, values[:-1], converters, selected

    def first(self, key: str) -> M | None:
        return next(iter(self.all([key])), None)

    def all(self, keys: Sequence[str]) -> list[M]:
        if not keys:
            return []
        compiler, sql, values, converters, selected = self._compiled
        rows = execute(marks(len(keys)).join(sql.rsplit("%s", 1)), [*values, *keys]).fetchall()
        return list(map(selected.read, compiler.apply_converters(rows, converters)))
