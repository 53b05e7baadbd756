"""The `quote_missing` condition: which quotations are in none of their sources."""

import re
import unicodedata
from collections.abc import Iterator

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.paths import resolve
from agentrun_web.language.predicates import QuoteMissing

_SHORTEST_CHECKED = 8
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("‘’‚‛′", "'") | dict.fromkeys("“”„‟″", '"') | dict.fromkeys("‐‑‒–—―−", "-")
)
_NOT_LETTERS = re.compile(r"[\W_]+")


def missing_quotes(predicate: QuoteMissing, state: JsonObject) -> list[str]:
    listed = resolve(state, predicate.path)
    quotes = [resolve(one, predicate.field or "") for one in listed] if type(listed) is list else []
    pages = [_normal(page) for path in predicate.pages for page in _texts(resolve(state, path))]
    bare_pages = [_NOT_LETTERS.sub("", page) for page in pages]

    def is_missing(quote: str) -> bool:
        if len(quote) < _SHORTEST_CHECKED or any(quote in page for page in pages):
            return False
        bare = _NOT_LETTERS.sub("", quote)
        return not bare or not any(bare in page for page in bare_pages)

    return [quote for quote in quotes if isinstance(quote, str) and is_missing(_normal(quote))]


def _normal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS)).lower().split())


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
