"""Pages over a year of history: 100,000 runs with a case each, 10,000 of them open.

A thousand runs are real. The rest are copies of their rows under other ids and dates.
"""

import random
import sqlite3
import time
from contextlib import closing

from tests.benchmarks.rig import bench_server, median_ms, report
from tests.support.build import call, flow, review
from tests.support.server import eventually
from tests.support.visitor import Visitor

REAL, COPIES = 1000, 99
WORDS = ["invoice", "refund", "password", "发票", "退款", "delivery", "Straße", "broken", "late"]
TABLES = {
    "runs_run": "id",
    "runs_event": "run_id",
    "runs_searchtext": "run_id",
    "reviews_review": "run_id",
}
_TO_CATALOGUE = """
    UPDATE runs_searchtext SET finished_at = run.finished_at
    FROM runs_run run WHERE run.id = run_id AND NOT catalogued
"""


def fill(server):
    api, chance = server.api(), random.Random(1)
    step = call("step", "tool", {"delay": 0})
    slug = api.publish(
        flow(step, review("ask", priority="{n}") | {"summary": "{text}"}, step), "year"
    )
    for n in range(REAL):
        text = f"{' '.join(chance.choices(WORDS, k=12))} customer{n}x"
        run = api.start(slug, {"text": text, "n": n % 5})
        if n % 10:
            server.api("reviewer").decide(api.open_reviews(run)[0])
    api.finished(run)
    server.stop()
    with closing(sqlite3.connect(server.folder / "agentrun.sqlite3")) as database, database:
        for copy in range(1, COPIES + 1):
            for table, key in TABLES.items():
                _copy(database, table, key, copy)
        database.execute(_TO_CATALOGUE)
    server.start()
    pending = "SELECT count(*) FROM runs_searchtext WHERE NOT catalogued"
    eventually(
        lambda: time.sleep(1) or server.query(pending)[0][0] <= REAL * (COPIES + 1) / 10, 600
    )
    return run


def _copy(database, table, key, copy):
    def value(column):
        if column in ("id", "run_id"):
            return (
                "NULL"
                if (table, column) == ("runs_searchtext", "id")
                else f"'{COPIES + 1 - copy:04}' || substr({column}, 5)"
            )
        if column in ("created_at", "finished_at", "opened_at", "decided_at"):
            return f"datetime({column}, '-{copy * 3.65} days')"
        return {"catalogued": "0", "text": f"replace(text, 'customer', 'customer{copy}y')"}.get(
            column, f'"{column}"'
        )

    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(map(value, columns))
    database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} > '0200'")


def main():
    with bench_server() as server:
        run = fill(server)
        case = server.api().ok("GET", "/reviews?status=open")["items"][0]["id"]
        pages = {
            "reviewer": [
                *(
                    "/inbox/",
                    "/inbox/?view=unclaimed&page=100",
                    "/inbox/?view=mine",
                    "/inbox/?view=overdue",
                ),
                *(
                    "/inbox/?view=decided",
                    "/inbox/?q=customer40x",
                    "/inbox/?view=decided&q=nothing",
                ),
                *(f"/inbox/{case}/", f"/inbox/{case}/next/", "/inbox/dashboard/"),
            ],
            "admin": [
                *(
                    "/",
                    "/inbox/",
                    "/runs/",
                    "/runs/?q=发票",
                    "/runs/?q=customer50y7x",
                    "/runs/?q=nothing",
                    "/runs/?q=zz",
                ),
                *(
                    "/runs/?status=failed",
                    "/runs/?reviewer=reviewer",
                    "/runs/?reviewer=admin",
                    "/runs/?outcome=none",
                ),
                *(
                    "/runs/?until=2020-01-01",
                    f"/runs/{run['id']}/",
                    "/workflows/",
                    "/workflows/year/?days=90",
                    "/audit/",
                ),
            ],
        }
        for user, paths in pages.items():
            visitor = Visitor(server, user)
            for path in paths:
                what = f"`{path}` as {user}".replace(case, "ID").replace(run["id"], "ID")
                report(
                    what,
                    median_ms(
                        lambda path=path, visitor=visitor: visitor.get(path).raise_for_status()
                    ),
                )
        report(
            "`GET /api/v1/runs`", median_ms(lambda: server.api().get("/runs").raise_for_status())
        )


if __name__ == "__main__":
    main()
