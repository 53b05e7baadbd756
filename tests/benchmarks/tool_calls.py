"""The server's CPU time for each journalled HTTP tool call, with 200 calls in flight.

The tool lives in this process, and answers only when 200 calls are waiting. The figure covers all
of the server's threads, from the start of the run to its end. It needs Linux's /proc.
"""

import asyncio
import os
import statistics
import tempfile
from pathlib import Path

from aiohttp import web

from tests.support.build import call, each, flow
from tests.support.server import Server, seed

IN_FLIGHT = 200
CALLS = 4000
ROUNDS = 5
TARGET_MS = 1.0


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(server, url, name, **fields):
    api = server.api()
    api.add_tool(name, url, **fields)
    calls = each("items", call("call", name, {"n": "{item}"}), maxConcurrency=IN_FLIGHT)
    slug = api.publish(flow(calls, output="results"))
    api.finished(api.start(slug, {"items": list(range(IN_FLIGHT))}))
    costs = []
    for _ in range(ROUNDS):
        before = cpu_seconds(server.process.pid)
        run = api.finished(api.start(slug, {"items": list(range(CALLS))}))
        costs.append((cpu_seconds(server.process.pid) - before) / CALLS * 1000)
        assert run["output"] == [{"n": n} for n in range(CALLS)], run["error"]
    median = statistics.median(costs)
    print(f"{name:28} {median:.2f} ms of CPU a call ({min(costs):.2f} to {max(costs):.2f})")
    return median


async def main():
    full = asyncio.Barrier(IN_FLIGHT)

    async def answer(request):
        body = await request.read()
        await full.wait()
        return web.Response(body=body, content_type="application/json")

    service = web.ServerRunner(web.Server(answer))
    await service.setup()
    await web.TCPSite(service, "127.0.0.1", 0, backlog=1024).start()
    url = f"http://127.0.0.1:{service.addresses[0][1]}/"
    guarded = {"secret": "made-up-secret", "args_schema": {"required": ["n"]}}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "data")
        server = Server(folder, seed(folder)).start()
        try:
            medians = [
                await asyncio.to_thread(measure, server, url, "read_only", read_only=True),
                await asyncio.to_thread(
                    measure, server, url, "acts_with_secret_and_schema", **guarded
                ),
            ]
        finally:
            server.stop()
    await service.cleanup()
    print(f"Target: under {TARGET_MS} ms.", "Met." if max(medians) < TARGET_MS else "Missed.")


if __name__ == "__main__":
    asyncio.run(main())
