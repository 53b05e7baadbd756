"""The form for a connection. Its kind decides which fields it has."""

from typing import Any, NamedTuple

from django import forms

from agentrun_web.adapters.environment import MODEL_CALLS_AT_ONCE
from agentrun_web.adapters.models.spec import VENDOR_ADDRESSES
from agentrun_web.adapters.tools import python
from agentrun_web.connections.models import Connection, Kind, Use
from agentrun_web.pages.settings.fields import GrantedForm, HeadersField


def _languages() -> list[tuple[str, str]]:
    import snowballstemmer  # loads every stemmer, which a server that starts need not wait for

    languages = set(snowballstemmer.algorithms()) - {"porter", "dutch_porter", "earlymodernenglish"}
    return [(one, one.title()) for one in sorted(languages)]


class KindPage(NamedTuple):
    about: str
    fields: str
    url_example: str = ""


_CHAT = "model url secret uses input_price output_price max_tokens"
KINDS = {
    Kind.SYSTEM_ONE: KindPage(
        "A model made for judging, with measured confidence.",
        "model url secret input_price output_price",
    ),
    Kind.ANTHROPIC: KindPage("Claude models.", _CHAT),
    Kind.OPENAI: KindPage("GPT models.", _CHAT),
    Kind.GOOGLE: KindPage("Gemini models.", _CHAT),
    Kind.OPENAI_COMPATIBLE: KindPage(
        "Ollama, llama.cpp, vLLM or a gateway.", _CHAT, "http://localhost:11434/v1"
    ),
    Kind.HTTP_AGENT: KindPage(
        "An agent that you run behind an address.",
        "url secret uses",
        "https://agents.example.com/answer",
    ),
    Kind.PYTHON_AGENT: KindPage("An agent in an installed package.", "model uses"),
    Kind.HTTP: KindPage(
        "Any service with a JSON API. Add its calls one by one, or from OpenAPI.",
        "url auth auth_name secret headers",
        "https://api.example.com/v1",
    ),
    Kind.MCP: KindPage(
        "See a server's tools and choose which to allow.",
        "url auth auth_name secret headers",
        "https://tools.example.com/mcp",
    ),
    Kind.KNOWLEDGE: KindPage(
        "Upload help articles and get a tool that searches them.", "tool_name language"
    ),
    Kind.PYTHON: KindPage("Functions from packages installed on this server.", ""),
}
_COLUMNS = ("name", "url", "at_once", "per_minute")
_NOT_CONFIG = {
    *_COLUMNS,
    "secret",
    "remove_secret",
    "tool_name",
    "is_limited",
    "only_for",
    "revision",
}
_USES = [
    (Use.DEFAULT.value, "Agent: writes, extracts, decides and investigates"),
    (Use.FAST.value, "Fast agent: for steps that ask for the fast tier"),
    (Use.STRONG.value, "Strong agent: for steps that ask for the strong tier"),
    (Use.JUDGE.value, "Judge: its confidence is only its own claim, and is labelled so"),
]


def _price(label: str) -> forms.FloatField:
    help_text = (
        "US dollars for a million. Leave it empty to use the list price, where one is known."
    )
    return forms.FloatField(label=label, required=False, min_value=0, help_text=help_text)


class ConnectionForm(GrantedForm):
    ADVANCED = ("headers", "input_price", "output_price", "max_tokens", "at_once", "per_minute")

    name = forms.CharField(max_length=100)
    model = forms.CharField(max_length=200, help_text="As the provider spells it.")
    url = forms.CharField(label="Address", max_length=2000)
    auth = forms.ChoiceField(
        label="How it expects the secret",
        choices=[
            ("bearer", "As a bearer token"),
            ("header", "In a header"),
            ("query", "In the address, as a parameter"),
            ("basic", "As name:password (basic authentication)"),
        ],
    )
    auth_name = forms.CharField(
        label="Name of that header or parameter", required=False, max_length=100
    )
    secret = forms.CharField(
        label="Key or secret",
        required=False,
        max_length=8000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="It is stored encrypted and never shown again. Leave it empty if none is needed.",
    )
    remove_secret = forms.BooleanField(label="Remove the stored secret", required=False)
    headers = HeadersField()
    uses = forms.MultipleChoiceField(
        label="Use it as",
        choices=_USES,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one use."},
    )
    tool_name = forms.CharField(
        label="Name of its search tool", help_text="Workflows call it by this name."
    )
    language = forms.ChoiceField(
        label="Language of the articles",
        choices=_languages,
        help_text="It lets one form of a word find another. Chinese and Japanese work with any.",
    )
    input_price = _price("Price of input tokens")
    output_price = _price("Price of output tokens")
    max_tokens = forms.IntegerField(label="Longest reply, in tokens", required=False, min_value=1)
    at_once = forms.IntegerField(
        label="Calls at once", min_value=1, max_value=10_000, help_text="For all runs together."
    )
    per_minute = forms.IntegerField(
        label="Calls a minute",
        required=False,
        min_value=1,
        max_value=1_000_000,
        help_text="They are spread evenly. Leave it empty for no limit.",
    )

    def __init__(self, data: Any, connection: Connection) -> None:
        self.connection = connection
        columns = {name: getattr(connection, name) for name in _COLUMNS}
        super().__init__(data, connection, columns | connection.config)
        page = KINDS[Kind(connection.kind)]
        names = page.fields.split()
        if connection.pk and "tool_name" in names:
            names.remove("tool_name")
        if connection.sealed_secret:
            names.insert(names.index("secret") + 1, "remove_secret")
            self.fields["secret"].help_text = "One is stored. Leave this empty to keep it."
        self.fields["url"].widget.attrs["placeholder"] = page.url_example
        self._fit_to_kind()
        self.keep("name", *names, "at_once", "per_minute")

    def _fit_to_kind(self) -> None:
        kind = self.connection.kind
        fields: dict[str, Any] = self.fields
        if self.connection.is_model:
            fields[
                "name"
            ].help_text = "A short name in lower case, shown in the record of each run."
        if kind in (Kind.HTTP_AGENT, Kind.PYTHON_AGENT):
            fields["uses"].choices = [use for use in _USES if use[0] != Use.JUDGE]
        if kind == Kind.MCP:
            fields["auth"].choices = [one for one in fields["auth"].choices if one[0] != "query"]
        if kind == Kind.PYTHON_AGENT:
            fields["model"] = forms.ChoiceField(
                label="Function",
                choices=[(name, name) for name in python.installed(python.AGENTS)],
                help_text=f"Installed packages offer them through the entry point {python.AGENTS}.",
            )

    @property
    def secret_change(self) -> str | None:
        """As `save_connection` takes it."""
        given = self.cleaned_data
        return given.get("secret") or ("" if given.get("remove_secret") else None)

    def apply(self) -> None:
        connection, given = self.connection, self.cleaned_data
        for name in _COLUMNS:
            setattr(connection, name, given.get(name, ""))
        connection.config |= {name: given[name] for name in self.fields if name not in _NOT_CONFIG}
        self.apply_grant(connection)


def new_connection(kind: Kind) -> Connection:
    """With the values that most people would enter."""
    connection = Connection(kind=kind, url=VENDOR_ADDRESSES.get(kind, ""))
    if kind == Kind.SYSTEM_ONE:
        connection.name, connection.config = "jev", {"model": "jev-latest", "uses": [Use.JUDGE]}
    elif kind == Kind.KNOWLEDGE:
        connection.config = {"language": "english"}
    elif connection.is_model:
        connection.config = {"uses": [Use.DEFAULT]}
    if connection.is_model:
        connection.at_once = MODEL_CALLS_AT_ONCE
    return connection
