"""Models made as unpickling makes them, for the few that every run needs.

`Model.__init__` spends its time on descriptors and on signals that nothing hears.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)


def loaded(model: type[M], columns: dict[str, Any], **related: Model | None) -> M:
    """Like `from_db`: a column that is left out is loaded when it is read."""
    row = _made(model, columns, related)
    mark_stored(row)
    return row


def unsaved(model: type[M], **fields: Any) -> M:
    """Like `model(**fields)`."""
    fixed, fresh, relations = _layout(model)
    columns, related = fixed | fields, {}
    assert len(columns) == len(fixed) + len(relations.keys() & fields), "an unknown field"
    for name, make in fresh:
        if name not in fields:
            columns[name] = make()
    for name in relations.keys() & fields:
        related[name] = other = columns.pop(name)
        columns[relations[name]] = other and other.pk
    return _made(model, columns, related)


def mark_stored(row: Model) -> None:
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _made(model: type[M], columns: dict[str, Any], related: dict[str, Any]) -> M:
    row = model.__new__(model)
    row.__dict__ = columns
    row._state = ModelState()
    row._state.fields_cache = related
    return row


@cache
def _layout(
    model: type[Model],
) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]], dict[str, str]]:
    """Each column's default, the defaults that are made anew, and each relation's column."""
    fields = model._meta.concrete_fields
    return (
        {one.attname: one.get_default() for one in fields},
        [
            (one.attname, one.default)
            for one in fields
            if one.has_default() and callable(one.default)
        ],
        {one.name: one.attname for one in fields if one.is_relation},
    )
