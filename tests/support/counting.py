"""Prints how many statements each address costs, or 0 if it cannot be read. Only for SQLite.

python -m tests.support.counting SESSION TOKEN PATH…
"""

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
        status = client.get(path).status_code
        assert status < 500, path
        return (status == 200) * sum(
            statement.lstrip().startswith(("SELECT", "WITH")) for statement in statements
        )

    # The first visit fills caches.
    print(json.dumps({path: min(count(path), count(path)) for path in paths}))


if __name__ == "__main__":
    main(*sys.argv[1:])
