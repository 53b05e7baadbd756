"""Reads all that a crowded installation has, by every address, and then changes it.

With `--postgres`, the installation is first moved to a durable Postgres server, with one worker.
"""

import argparse
import os
import shutil
import statistics
from contextlib import ExitStack
from functools import partial

import django
from playwright.sync_api import sync_playwright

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
SLOW_PAGE_MS = 300


def read_everything(server, things):
    admin = Visitor(server, "admin")
    admin.headers["Authorization"] = server.api().headers["Authorization"]
    times, pages = {}, {}
    os.environ.update(server.environment)
    django.setup()
    for name, values in ({"everything": {}} | things).items():
        for route, address in addresses(values).items():
            if (route, "everything") not in times and (reading := _read(admin, address)):
                *times[route, name], is_page = reading
                pages |= {(route, name): address} if is_page else {}
    middle = statistics.median(later for later, _, _ in times.values())
    print(f"{len(times)} readings, with a median of {middle:.0f} ms. Over {SLOW_MS} ms:\n")
    print("| Address | Of | Median, ms | First, ms | MB |\n|---|---|---|---|---|")
    for route, name in sorted(times, key=times.get, reverse=True):
        later, first, size = times[route, name]
        if later > SLOW_MS:
            print(f"| `/{route}` | {name} | {later:,.0f} | {first:,.0f} | {size / 1e6:.2f} |")
    return pages


def open_in_chromium(server, pages):
    times = {}
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        session = {"name": "sessionid", "value": server.people["admin"]["session"]}
        context.add_cookies([session | {"url": server.url}])
        tab = context.new_page()

        def lay_out(address):
            tab.goto(server.url + address)
            tab.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")

        for key, address in pages.items():
            tab.goto("about:blank")
            times[key] = once_ms(partial(lay_out, address))
    middle = statistics.median(times.values())
    print(f"{len(times)} pages in Chromium, with a median of {middle:.0f} ms.")
    for route, name in sorted(times, key=times.get, reverse=True):
        if times[route, name] > SLOW_PAGE_MS:
            report(f"`/{route}`, {name}", times[route, name])


def _read(visitor, address):
    """None if this address cannot be read, as when it takes only POST."""
    replies = []

    def get():
        replies.append(visitor.get(address))
        assert replies[-1].status_code < 500, address

    first = once_ms(get)
    if not replies[0].is_success:
        return None
    is_page = replies[0].text[:15].lower() == "<!doctype html>" and not replies[0].history
    is_page = is_page and "Content-Disposition" not in replies[0].headers
    later = statistics.median(once_ms(get) for _ in range(3))
    return later, first, len(replies[0].content), is_page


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
        pages = read_everything(server, things)
        print()
        open_in_chromium(server, pages)
        print()
        do_everything(server, things)


if __name__ == "__main__":
    main()
