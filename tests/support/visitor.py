"""A browser without the browser: cookies, redirects and forms over real HTTP."""

import re
from html import unescape

import httpx2


class Visitor(httpx2.Client):
    """Signed in as one of the server's seeded users, or as nobody."""

    def __init__(self, server, user=None):
        super().__init__(base_url=server.url, follow_redirects=True, trust_env=False, timeout=60)
        if user:
            self.cookies.set("sessionid", server.people[user]["session"], domain="127.0.0.1")

    def submit(self, path, **fields):
        """Posts a form. Django accepts any token that its cookie repeats."""
        if "csrftoken" not in self.cookies:
            self.cookies.set("csrftoken", "x" * 32, domain="127.0.0.1")
        return self.post(path, data=fields, headers={"X-CSRFToken": self.cookies["csrftoken"]})

    def sign_in(self, name, password):
        return self.submit("/sign-in/", login=name, password=password)

    @property
    def is_signed_in(self):
        return self.get("/account/", follow_redirects=False).status_code == 200


def found_in(page, pattern):
    """The first match, or its group, in a reply's text."""
    matches = re.findall(pattern, page.text)
    assert matches, f"{pattern} is not in {page.text}"
    return unescape(matches[0])
