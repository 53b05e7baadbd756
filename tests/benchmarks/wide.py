"""Reads all that a crowded installation has, by every address, and then changes it.

With `--postgres`, the installation is first moved to a durable Postgres server, with one worker.
"""

import argparse
import os
import statistics
from contextlib import ExitStack

import django

from tests.benchmarks.crowding import crowd
from tests.benchmarks.doing import do_everything
from tests.benchmarks.rig import bench_server, once_ms, report
from tests.evaluation.flows import as_told
from tests.support import postgres
from tests.support.models import Judge
from tests.support.routes import addresses
from tests.support.stand_in import StandIn
from tests.support.visitor import Visitor

SLOW_MS = 100


def read_everything(server, things):
    admin = Visitor(server, "admin")
    admin.headers["Authorization"] = server.api().headers["Authorization"]
    times = {}
    os.environ.update(server.environment)
    django.setup()
    for name, values in ({"everything": {}} | things).items():
        for route, address in addresses(values).items():
            if (route, "everything") not in times and (reading := _read(admin, address)):
                times[route, name] = reading
    middle = statistics.median(later for later, _, _ in times.values())
    print(f"{len(times)} readings, with a median of {middle:.0f} ms. Over {SLOW_MS} ms:\n")
    print("| Address | Of | Median, ms | First, ms | MB |\n|---|---|---|---|---|")
    for route, name in sorted(times, key=times.get, reverse=True):
        later, first, size = times[route, name]
        if later > SLOW_MS:
            print(f"| `/{route}` | {name} | {later:,.0f} | {first:,.0f} | {size / 1e6:.2f} |")


def _read(visitor, address):
    """None if this address cannot be read, as when it takes only POST."""
    replies = []

    def get():
        replies.append(visitor.get(address))
        assert replies[-1].status_code < 500, address

    first = once_ms(get)
    if not replies[0].is_success:
        return None
    return statistics.median(once_ms(get) for _ in range(3)), first, len(replies[0].content)


def move_to_postgres(server, afterwards):
    server.stop()
    cluster = postgres.Cluster(durable=True).start()
    afterwards.callback(cluster.remove)
    server.environment["DATABASE_URL"] = postgres.database_of(server.folder, server=cluster.url)
    took = once_ms(lambda: server.cli("move-to-postgres").check_returncode())
    report("`move-to-postgres`", took)
    server.start()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with (
        ExitStack() as afterwards,
        StandIn() as tool,
        Judge(as_told) as jev,
        bench_server(jev.environment) as server,
    ):
        things = crowd(server, tool.url)
        if options.postgres:
            move_to_postgres(server, afterwards)
        read_everything(server, things)
        print()
        do_everything(server, things)


if __name__ == "__main__":
    main()
