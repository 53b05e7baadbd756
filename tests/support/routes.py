"""Every address that the URL tables have."""

import re

from django.urls import get_resolver

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


def routes(patterns=None, prefix=""):
    for one in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(one.pattern).removeprefix("^")
        yield from routes(one.url_patterns, route) if hasattr(one, "url_patterns") else [route]


def addresses(values):
    """By route, for those whose parameters are all among `values`."""
    return {
        route: "/" + PARAMETER.sub(lambda found: str(values[found[1]]), route)
        for route in routes()
        if values.keys() >= set(PARAMETER.findall(route))
    }
