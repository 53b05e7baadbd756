"""Prints how many statements each address costs: `python -m … SESSION TOKEN PATH…`, on SQLite."""

import json
import sys

import django
from django.db.backends.signals import connection_created
from django.test import Client


def main(session, token, *paths):
    statements = []

    def trace(connection, **_):
        connection.connection.set_trace_callback(statements.append)

    connection_created.connect(trace)
    django.setup()
    client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})
    client.cookies["sessionid"] = session

    def count(path):
        statements.clear()
        assert client.get(path).status_code == 200, path
        return sum(statement.lstrip().startswith("SELECT") for statement in statements)

    # The first visit fills caches.
    print(json.dumps({path: min(count(path), count(path)) for path in paths}))


if __name__ == "__main__":
    main(*sys.argv[1:])
