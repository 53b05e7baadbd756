"""Every address that the URL tables have."""

import re

from django.urls import get_resolver

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
_NEWEST = {
    "case_id": "SELECT max(id) FROM evaluation_savedcase",
    "channel_id": "SELECT max(channel_id) FROM notifications_subscription",
    "connection_id": "SELECT max(connection_id) FROM connections_tool",
    "proposal_id": "SELECT max(id) FROM workflows_proposal",
    "queue_id": "SELECT max(id) FROM reviews_queue",
    "receiver_id": "SELECT max(id) FROM triggers_receiver",
    "tool_id": "SELECT max(id) FROM connections_tool",
    "user_id": "SELECT max(id) FROM accounts_user",
}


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


def newest_of_each(server):
    """Values for the addresses of things whose ids the pages that make them do not tell."""
    return {name: server.query(query)[0][0] for name, query in _NEWEST.items()}
