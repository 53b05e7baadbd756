"""The whole server: runs over HTTP, start-up, memory, and the delay from a commit to a viewer.

The clients run in this process, on the same machine.
"""

import asyncio
import json
import statistics
import time
from datetime import datetime

import aiohttp
import uvloop

from tests.benchmarks.rig import bench_server, once_ms, report
from tests.benchmarks.side_by_side import langgraphs_rate, peers_python
from tests.support.build import call, flow
from tests.support.server import megabytes_of
from tests.support.visitor import Visitor

CLIENTS, RUNS = 64, 2000
VIEWERS, WATCHED_RUNS, LOAD_PER_S = 200, 20, 50


def steps(count, delay=0.0):
    return flow(*[call("step", "tool", {"delay": delay}, as_="last")] * count, output="last")


def session_of(server):
    headers = {"Authorization": f"Bearer {server.people['admin']['token']}"}
    return aiohttp.ClientSession(
        server.url, headers=headers, connector=aiohttp.TCPConnector(limit=0)
    )


async def start(session, slug, wait):
    async with session.post(
        f"/api/v1/workflows/{slug}/runs?wait={wait}", json={"input": {}}
    ) as reply:
        run = await reply.json()
    assert not wait or run["status"] == "complete", run
    return run["id"]


async def runs_a_second(server, slug):
    async def client(session, left):
        for _ in left:
            await start(session, slug, 60)

    async with session_of(server) as session:
        left, began = iter(range(RUNS)), time.perf_counter()
        await asyncio.gather(*(client(session, left) for _ in range(CLIENTS)))
        return RUNS / (time.perf_counter() - began)


async def delays_to_viewers(server, watched, short):
    """From when an event was made, which is before its commit, until a viewer has it."""
    delays = []

    async def view(session, run_id):
        async with session.ws_connect(f"/ws/runs/{run_id}") as socket:
            async for frame in socket:
                now, events = time.time(), json.loads(frame.data)["events"]
                made = [datetime.fromisoformat(event["at"]).timestamp() for event in events]
                delays.extend(now - at for at in made if at > counted_from)
                if events[-1]["type"] == "run.finished":
                    return

    async def load(session):
        async with asyncio.TaskGroup() as runs:
            while not viewing.done():
                runs.create_task(start(session, short, 60))
                await asyncio.sleep(1 / LOAD_PER_S)

    async with session_of(server) as session:
        ids = []
        for _ in range(WATCHED_RUNS):
            ids.append(await start(session, watched, 0))
            await asyncio.sleep(0.5 / WATCHED_RUNS)
        counted_from = time.time() + 3
        viewing = asyncio.gather(*(view(session, ids[n % len(ids)]) for n in range(VIEWERS)))
        await asyncio.gather(viewing, load(session))
    return delays


def restart_to_first_page(server):
    server.stop()
    return once_ms(lambda: Visitor(server.start(), "admin").get("/").raise_for_status())


def main():
    with bench_server() as server:
        report(
            "Start to first page",
            statistics.median(restart_to_first_page(server) for _ in range(3)),
        )
        time.sleep(3)
        report("Idle memory", megabytes_of(server.process), "MB")
        short, watched = (server.api().publish(one) for one in (steps(10), steps(30, 0.5)))
        python = peers_python()
        rounds = [
            (uvloop.run(runs_a_second(server, short)), langgraphs_rate(python)) for _ in range(5)
        ]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        report("Ten-step runs over HTTP, waiting for each result", ours, "a second")
        report("LangGraph in its own process", theirs, f"a second, so we do {ours / theirs:.1f}×")
        delays = uvloop.run(delays_to_viewers(server, watched, short))
        report(
            f"Event to {VIEWERS} viewers, 95th percentile",
            1000 * statistics.quantiles(delays, n=20)[-1],
        )


if __name__ == "__main__":
    main()
