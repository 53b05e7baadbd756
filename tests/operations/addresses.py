"""Finds every address that the server has, and makes a plausible request for each."""

import re
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup
from django.apps import apps
from django.urls import Resolver404, resolve

from tests.support.build import flow, put
from tests.support.routes import PARAMETER, routes

_LAST = re.compile(r"cancel|archive|remove|erase|revoke|deactivate|withdraw|decision|sign-out")
TABLES = [
    model._meta.db_table
    for model in apps.get_models(include_auto_created=True)
    if model._meta.managed
]


@dataclass
class Attempt:
    method: str
    route: str
    body: dict = field(default_factory=dict)
    """Options for the HTTP client."""

    def path(self, names):
        return "/" + PARAMETER.sub(lambda found: str(names(found[1])), self.route)

    def __str__(self):
        return f"{self.method} /{self.route}"


def attempts(admin, names, own_service):
    """Reads first, and what ends or removes things last. Every address in them is `own_service`."""
    found = [Attempt("GET", route) for route in dict.fromkeys(routes())]
    pages = [one for one in found if not one.route.startswith("api/")]
    forms = {}
    for page in pages:
        for form in _forms(admin.get(page.path(names), follow_redirects=False), own_service):
            forms[str(form), str(sorted(form.body["data"]))] = form
    found += forms.values()
    posted = {form.route for form in forms.values()}
    found += [Attempt("POST", page.route) for page in pages if page.route not in posted]
    found += [Attempt("PUT", page.route) for page in pages if page.route.startswith("editor/")]
    found += _api_calls(admin.get("/api/v1/openapi.json").json(), own_service)
    found += [Attempt(method, "mcp") for method in ("GET", "POST")]
    return sorted(found, key=lambda one: (one.method != "GET", _is_final(one)))


def _is_final(attempt):
    return attempt.method == "DELETE" or bool(_LAST.search(attempt.route))


def _forms(page, own_service):
    """The forms that an admin is shown, filled in."""
    if "text/html" not in page.headers.get("Content-Type", ""):
        return
    for form in BeautifulSoup(page.text, "html.parser").select("form[method=post i]"):
        values = {one["name"]: _filled(one, own_service) for one in form.select("[name]")[::-1]}
        values.pop("csrfmiddlewaretoken", None)
        targets = [form.get("action"), *(one["formaction"] for one in form.select("[formaction]"))]
        for target in targets:
            try:
                route = resolve(urlsplit(urljoin(str(page.url), target)).path).route
            except Resolver404:
                raise AssertionError(f"A form on {page.url} leads nowhere: {target}") from None
            yield Attempt("POST", route, {"data": values})


def _filled(control, own_service):
    if control.name == "select":
        option = control.select_one("[selected]") or control.select_one("option")
        return option.get("value", option.text) if option else ""
    given = control.text if control.name == "textarea" else control.get("value", "")
    return _address(control["name"], own_service) or given or _text(control.get("type"))


def _text(kind):
    return {"number": "1", "email": "someone@example.com", "checkbox": "on"}.get(kind, "words")


def _address(name, own_service):
    if re.search("url|address", name):
        return own_service.url
    return {"host": "127.0.0.1", "port": str(own_service.server_port)}.get(name)


def _api_calls(description, own_service):
    def example(schema, name=""):
        if "$ref" in schema:
            return example(description["components"]["schemas"][schema["$ref"].split("/")[-1]])
        if name == "document":
            return flow(put("a", 1))
        for listed in ("examples", "enum"):
            if listed in schema:
                return schema[listed][0]
        if "anyOf" in schema:
            return example(schema["anyOf"][0], name)
        if schema.get("type") == "string":
            return schema.get("const") or _address(name, own_service) or "words"
        if plain := {"integer": [1], "boolean": [True], "array": [[]]}.get(schema.get("type")):
            return plain[0]
        return {key: example(schema["properties"][key], key) for key in schema.get("required", [])}

    known = {PARAMETER.sub(r"{\1}", f"/{route}"): route for route in routes()}
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            content = operation.get("requestBody", {}).get("content", {})
            if "application/json" in content:
                body = {"json": example(content["application/json"].get("schema", {}))}
            else:
                body = {"files": {"file": ("rows.csv", b"note\nx\n")}} if content else {}
            if method != "get":
                yield Attempt(method.upper(), known[path], body)
