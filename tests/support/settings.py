"""The settings pages of a real server, as a signed-in user without a browser."""

import html
import re

import httpx2

_CSRF = "a" * 32


class SettingsPages(httpx2.Client):
    def __init__(self, server, user="admin"):
        super().__init__(
            base_url=f"{server.url}/settings/",
            cookies={"sessionid": server.people[user]["session"], "csrftoken": _CSRF},
            headers={"X-CSRFToken": _CSRF},
            follow_redirects=True,
            timeout=90,
            trust_env=False,
        )

    def save(self, page, **fields):
        """Submits the page's form, and returns the address that it leads to."""
        response = self.post(str(page), data=fields)
        assert response.history, text_of(response)
        return response.url

    def connect(self, kind, name, **fields):
        return self.save(f"connections/new/{kind}/", **{"name": name, "at_once": 32} | fields)

    def connect_chat(self, name, url, uses=("default",), **fields):
        fields = {"model": "stand-in", "url": f"{url}/v1", "uses": list(uses)} | fields
        return self.connect("openai_compatible", name, **fields)

    def allow(self, connection, remote_name, name, safety):
        choices = {f"name {remote_name}": name, f"safety {remote_name}": safety}
        self.save(f"{connection}choose/", save="", chosen=remote_name, **choices)

    def tool_page(self, name):
        path = re.search(
            rf'href="/settings/(tools/\d+/)">{re.escape(name)}<', self.get("tools/").text
        )
        return path[1]

    def revision(self, page):
        return re.search(r'name="revision" value="(\d+)"', self.get(str(page)).text)[1]

    def set_budget(self, slug, **limits):
        roomy = {"run_calls": 1000, "run_usd": 1000, "day_calls": 1000, "day_usd": 1000}
        self.save(f"budgets/{slug}/", **roomy | limits)


def text_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())
