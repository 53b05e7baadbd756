"""Our engine on one of the peers' workloads. Prints one line of JSON.

Each run is started and awaited as the API does it. It goes through the runner, schema checks and
the hash-chained journal, on SQLite with `synchronous=FULL`. As with the peers, the tool is a
coroutine in this process that returns 200 random characters, and each call is committed before
the next starts.
"""

import asyncio
import base64
import json
import os
import random
import statistics
import sys
import time
from functools import partial

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "agentrun_web.settings"
django.setup()

from django.db import connection  # noqa: E402

from agentrun_web.accounts.users import add_user  # noqa: E402
from agentrun_web.actions.chores import CHORES  # noqa: E402
from agentrun_web.actions.publishing import create_workflow  # noqa: E402
from agentrun_web.actions.starting import Start, start_run_async  # noqa: E402
from agentrun_web.reviews.deciding import decide  # noqa: E402
from agentrun_web.reviews.models import Review  # noqa: E402
from agentrun_web.runner.service import Runner  # noqa: E402
from agentrun_web.runs.reading import once_settled  # noqa: E402
from agentrun_web.storage.migrating import migrate  # noqa: E402
from agentrun_web.storage.pool import on_pool  # noqa: E402
from tests.benchmarks.tool import install_tool  # noqa: E402
from tests.support import build  # noqa: E402


def text(size):
    return base64.b64encode(random.randbytes(size * 3 // 4)).decode()


def step(delay=0.0):
    return build.call("step", "tool", {"delay": delay}, as_="last", out="Text")


class Bench:
    def __init__(self, execute_here=True):
        migrate()
        self.user = add_user("benchmark", ["admin"], None, by="the benchmark")
        install_tool(self.user)
        if execute_here:
            self.runner = Runner(CHORES)
            self.runner.start()

    def publish(self, slug, *steps):
        document = build.flow(*steps, output="last", schemas={"Text": {"type": "string"}})
        create_workflow(slug, document, by=self.user)

    async def run(self, slug, run_input, until="complete"):
        run = await start_run_async(Start(slug, run_input, by=self.user, trigger="api"))
        await self.settled(run.pk, until)
        return run.pk

    async def settled(self, run_id, status):
        run = await once_settled(run_id, 120, by=self.user)
        assert run.status == status, run.status


def chains(bench, *, steps, runs=1, limit=1, delay=0.0, size=0, slug="work"):
    bench.publish(slug, *[step(delay)] * steps)

    async def work():
        slots, payload = asyncio.Semaphore(limit), text(size)

        async def one():
            async with slots:
                await bench.run(slug, {"payload": payload})

        await asyncio.gather(*(one() for _ in range(runs)))
        return {"runs": runs, "steps": runs * steps}

    return work


def fanout(bench, *, items):
    bench.publish("work", build.each("items", step(), as_="last", maxConcurrency=64))

    async def work():
        await bench.run("work", {"items": list(range(items))})
        return {"runs": 1, "steps": items}

    return work


def resume(bench, *, runs):
    bench.publish("work", step(), build.review("ask"), step())

    async def work():
        latencies = []
        for _ in range(runs):
            run_id = await bench.run("work", {}, until="waiting")
            review = await on_pool(Review.objects.get, run_id=run_id)
            await asyncio.sleep(random.uniform(0.1, 0.3))
            start = time.perf_counter()
            await on_pool(decide, review.pk, "approve", by=bench.user)
            await bench.settled(run_id, "complete")
            latencies.append(time.perf_counter() - start)
        return {"runs": runs, "steps": 2 * runs, "resume_ms": 1000 * statistics.median(latencies)}

    return work


WORKLOADS = {
    "chain": partial(chains, steps=100),
    "chain-1000": partial(chains, steps=1000),
    "many": partial(chains, steps=10, runs=500, limit=100),
    "fanout": partial(fanout, items=1000),
    "fanout-10000": partial(fanout, items=10_000),
    "io": partial(chains, steps=5, runs=1000, limit=1000, delay=0.2),
    "bigstate": partial(chains, steps=50, size=1_000_000),
    "resume": partial(resume, runs=5),
}


def pragma(name):
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {name}").fetchone()[0]


def main(workload):
    bench = Bench()
    bench.publish("warm-up", *[step()] * 3)
    asyncio.run(bench.run("warm-up", {}))
    work = WORKLOADS[workload](bench)
    pages, start = pragma("page_count"), time.perf_counter()
    cpu, result = time.process_time(), asyncio.run(work())
    figures = {
        "wall_s": time.perf_counter() - start,
        "cpu_s": time.process_time() - cpu,
        "disk_growth_mb": (pragma("page_count") - pages) * pragma("page_size") / 1e6,
        "journal_mode": pragma("journal_mode"),
        "synchronous": pragma("synchronous"),
    }
    print(json.dumps({"peer": "agentrun", "workload": workload} | result | figures))
    bench.runner.stop()


if __name__ == "__main__":
    main(sys.argv[1])
