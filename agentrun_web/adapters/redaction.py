"""Removes secrets from whatever a service sends back, by value and not by field name."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from html import escape
from urllib.parse import quote, quote_plus

from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.language.failures import Failure, as_failure

MASK = "[secret]"
SHORTEST_SECRET = 8
"""Anything shorter turns up in ordinary text, which masking would garble."""
_LONGEST_MESSAGE = 600


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for one in secrets if len(one) >= SHORTEST_SECRET for form in _forms(one)}
        longest_first = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if forms else None
        self._encoded = [codec.encode(form)[1:-1] for form in forms]

    def text(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def value(self, value: Json) -> Json:
        if not self._encoded:
            return value
        encoded = codec.encode(value)
        return self._masked(value) if any(form in encoded for form in self._encoded) else value

    def failure(self, error: Exception) -> Failure:
        """Shortened only after masking, since half a secret would no longer be recognised."""
        failure = as_failure(error)
        message = self.text(failure.message.encode(errors="replace").decode())
        if len(message) > _LONGEST_MESSAGE:
            message = message[:_LONGEST_MESSAGE] + "…"
        return replace(failure, message=message)

    def _masked(self, value: Json) -> Json:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._masked(member) for member in value]
        if isinstance(value, dict):
            return {self.text(key): self._masked(member) for key, member in value.items()}
        return MASK if self.text(str(value)) != str(value) else value


def _forms(secret: str) -> set[str]:
    """The secret as it looks in a URL, a header, a web page or JSON inside text."""
    in_json = json.dumps(secret)[1:-1]
    return {
        secret,
        in_json,
        in_json.replace("/", "\\/"),
        repr(secret)[1:-1],
        escape(secret),
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
        b64encode(secret.encode()).decode().rstrip("="),
    }
