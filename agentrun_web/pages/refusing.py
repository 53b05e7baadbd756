"""Shows a refused change beside the field that it is about."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django import forms

from agentrun_web.pages.values.fields import problems_of
from agentrun_web.refusals import Conflict, Invalid


@contextmanager
def refusals_on(form: forms.BaseForm, fields: Mapping[str, str] | None = None) -> Iterator[None]:
    """`fields` are by JSON Pointer, where that is not simply the field's name."""
    try:
        yield
    except (Conflict, Invalid) as refusal:
        for pointer, message in problems_of(refusal).items():
            name = (fields or {}).get(pointer, pointer[1:])
            form.add_error(name if name in form.fields else None, message)
