"""Form parts that several settings pages share."""

from typing import Any

from django import forms

from agentrun_web.connections.models import Connection, Tool
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.workflows.models import Workflow


def code_area(rows: int, placeholder: str = "") -> forms.Textarea:
    attributes = {"rows": rows, "class": "mono", "spellcheck": "false", "placeholder": placeholder}
    return forms.Textarea(attributes)


class JsonField(forms.CharField):
    def __init__(self, rows: int = 6, **options: Any) -> None:
        super().__init__(required=False, widget=code_area(rows), **options)

    def prepare_value(self, value: Json) -> Json:
        if isinstance(value, str):
            return value
        return codec.encode(value, indent=2).decode() if value else ""

    def clean(self, value: Any) -> Json:
        try:
            return codec.parse(super().clean(value) or "{}")
        except JsonError as error:
            raise forms.ValidationError(f"This is {error}.") from None


class HeadersField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(
            label="Extra headers",
            required=False,
            widget=code_area(2, "Accept-Language: en"),
            help_text="One on each line. They are not secret.",
        )

    def prepare_value(self, value: Json) -> Json:
        if isinstance(value, dict):
            return "\n".join(f"{name}: {text}" for name, text in value.items())
        return value

    def clean(self, value: Any) -> dict[str, str]:
        headers = {}
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            name, colon, text = line.partition(":")
            if colon:
                headers[name.strip()] = text.strip()
            elif line.strip():
                raise forms.ValidationError(f"Write line {number} as Name: value.")
        return headers


class GrantedForm(forms.Form):
    """Edits something that can be limited to chosen workflows."""

    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)
    is_limited = forms.BooleanField(label="Only chosen workflows may use it", required=False)
    only_for = forms.MultipleChoiceField(
        label="Chosen workflows", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, thing: Connection | Tool, initial: JsonObject) -> None:
        granted = {"is_limited": thing.is_limited, "only_for": [str(one) for one in thing.only_for]}
        super().__init__(data, initial=initial | granted | {"revision": thing.revision})
        workflows = Workflow.objects.order_by("title").values_list("pk", "title", "slug")
        choices: list[tuple[int | str, str]] = [
            (pk, f"{title} ({slug})") for pk, title, slug in workflows
        ]
        choices += [
            (one, f"{one} (not made yet)") for one in thing.only_for if isinstance(one, str)
        ]
        self._grantees = {str(value): value for value, _ in choices}
        self.fields["only_for"].choices = choices  # type: ignore[attr-defined]

    def apply_grant(self, thing: Connection | Tool) -> None:
        thing.only_for = [self._grantees[one] for one in self.cleaned_data["only_for"]]
        thing.is_limited = self.cleaned_data["is_limited"]
        thing.revision = self.cleaned_data["revision"] or 0

    def keep(self, *names: str) -> None:
        """Only these fields, in this order, and then the grant."""
        kept = (*names, "is_limited", "only_for", "revision")
        self.fields = {name: self.fields[name] for name in kept}
