"""Builds a call's address. Arguments fill path segments and query values, and nothing else."""

import re
from urllib.parse import quote, unquote, urlsplit

from agentrun_web.adapters.statuses import refused
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject

PARAMETER = re.compile(r"\{([^{}/?&=#]+)\}")
_KEPT_IN_TEMPLATES = "/?&=%:@!$'()*+,;~{}"


def address_problem(url: str) -> str | None:
    """Why this cannot be a service's address, if it cannot."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return "The address must start with http:// or https:// and name a host."
    except ValueError:
        return "The address has a host or port that cannot be read."
    if "@" in parts.netloc:
        return "The address holds a user name or password. Enter that as the secret instead."
    if re.search(r"[{}]", parts.netloc):
        return "A parameter cannot be part of the host."
    if not url.isprintable() or " " in url or "#" in url:
        return "The address cannot hold a space, a line break or a #."
    return None


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def fill(template: str, args: JsonObject) -> str:
    """The path and query of `template`, percent-encoded, with each `{name}` filled in."""
    path, mark, query = quote(template, safe=_KEPT_IN_TEMPLATES).partition("?")
    segments = [_segment(segment, args) for segment in path.split("/")]
    filled = PARAMETER.sub(lambda found: quote(_argument(found, args), safe=""), query)
    return "/".join(segments) + mark + filled


def query_pairs(args: JsonObject) -> list[str]:
    return [
        f"{quote(name, safe='')}={quote(as_text(one), safe='')}"
        for name, value in args.items()
        for one in (value if isinstance(value, list) else [value])
        if one is not None
    ]


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else codec.encode(value).decode()


def _segment(template: str, args: JsonObject) -> str:
    if "{" not in template:
        return template
    segment = PARAMETER.sub(lambda found: quote(_argument(found, args), safe=""), template)
    # Servers and proxies differ in how often they decode a path, and in what ends a segment.
    decoded = segment
    while (again := unquote(decoded)) != decoded:
        decoded = again
    if any(
        piece.partition(";")[0].strip() in ("", ".", "..") for piece in re.split(r"[/\\]", decoded)
    ):
        raise refused(f"The value for {unquote(template)} would lead to another address.")
    return segment


def _argument(found: re.Match[str], args: JsonObject) -> str:
    name = unquote(found[1])
    if args.get(name) is None or isinstance(args[name], dict | list):
        raise refused(f'The address needs the argument "{name}", as text or a number.')
    if len(text := as_text(args[name])) > 2000:
        raise refused(f'The argument "{name}" is too long for an address.')
    return text
