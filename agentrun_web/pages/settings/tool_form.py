from typing import Any

from django import forms

from agentrun_web.adapters.tools.addresses import PARAMETER
from agentrun_web.connections.models import Kind, Safety, Tool
from agentrun_web.pages.settings.fields import GrantedForm, HeadersField, JsonField

_COLUMNS = "name description safety needs_approval approval_queue args_schema result_schema"
_REQUEST = ("method", "path", "headers")
_SAFETY = [
    (Safety.ACTS.value, "It acts: if no answer comes, a person is asked whether it happened"),
    (Safety.REPEATABLE.value, "Repeatable: safe to send again with the same idempotency key"),
    (Safety.READ_ONLY.value, "Read-only: it changes nothing, so tests may call it too"),
]


class ToolForm(GrantedForm):
    ADVANCED = ("headers", "args_schema", "result_schema")

    name = forms.CharField(max_length=100, help_text="Workflows call it by this name.")
    description = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Agents read this to decide when to use it.",
    )
    method = forms.ChoiceField(
        choices=[(one, one) for one in ("POST", "GET", "PUT", "PATCH", "DELETE")]
    )
    path = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "/orders/{id}"}))
    headers = HeadersField()
    safety = forms.ChoiceField(label="What a call does", choices=_SAFETY, widget=forms.RadioSelect)
    needs_approval = forms.BooleanField(
        label="Needs approval",
        required=False,
        help_text="A reviewer approves, edits or refuses each call, by a step or an agent.",
    )
    approval_queue = forms.CharField(
        label="Queue for its approvals",
        required=False,
        max_length=100,
        help_text="Leave it empty for the default queue.",
    )
    args_schema = JsonField(
        label="Schema of its arguments", help_text="JSON Schema. Leave it empty to allow any."
    )
    result_schema = JsonField(
        label="Schema of its result", help_text="JSON Schema. Leave it empty to allow any."
    )

    def __init__(self, data: Any, tool: Tool) -> None:
        self.tool = tool
        columns = {name: getattr(tool, name) for name in _COLUMNS.split()}
        super().__init__(data, tool, columns | tool.config)
        names = _COLUMNS.split()
        if tool.connection.kind == Kind.HTTP:
            names[2:2] = _REQUEST
            self.fields["path"].help_text = (
                f"It follows {tool.connection.url}. Each {{name}} is filled from that argument. "
                "The other arguments are sent as JSON, or for GET and DELETE in the address."
            )
        else:
            names = [name for name in names if not name.endswith("_schema")]
        self.keep(*names)

    def apply(self) -> None:
        for name, value in self.cleaned_data.items():
            if name in _REQUEST:
                self.tool.config[name] = value
            elif name in _COLUMNS.split():
                setattr(self.tool, name, value)
        self.apply_grant(self.tool)


class TrialForm(forms.Form):
    arguments = JsonField(rows=4, help_text="As JSON.")
    is_meant = forms.BooleanField(
        label="I know that this is a real call, and that it may act",
        error_messages={"required": "Confirm this first."},
    )

    def __init__(self, data: Any, tool: Tool) -> None:
        fields = tool.args_schema.get("properties", {})
        in_path = PARAMETER.findall(tool.config.get("path", ""))
        needed = [*in_path, *tool.args_schema.get("required", [])]
        blank = {name: _blank(fields.get(name)) for name in needed}
        super().__init__(data, initial={"arguments": blank})
        if tool.safety == Safety.READ_ONLY:
            del self.fields["is_meant"]


def _blank(schema: object) -> object:
    kind = str(schema.get("type")) if isinstance(schema, dict) else ""
    return {"integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}.get(kind, "")
