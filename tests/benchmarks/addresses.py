"""Every address that the URL configuration has, filled in for each thing that fits it."""

import json
import re
import subprocess
import sys

_PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


def routes_of(server):
    command = [sys.executable, "-m", "tests.benchmarks.addresses"]
    return json.loads(subprocess.check_output(command, env=server.environment))


def filled(route, things):
    """Pairs of a thing's name and an address."""
    if not (needed := set(_PARAMETER.findall(route))):
        yield "everything", route
    for name, values in things.items():
        if needed and needed <= values.keys():
            yield name, _PARAMETER.sub(lambda found, values=values: str(values[found[1]]), route)


def _routes(resolver, prefix="/"):
    for pattern in resolver.url_patterns:
        if hasattr(pattern, "url_patterns"):
            yield from _routes(pattern, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


if __name__ == "__main__":
    import django
    from django.urls import get_resolver

    django.setup()
    print(json.dumps(list(dict.fromkeys(_routes(get_resolver())))))
