"""Who owns a run when processes die or calls are slow."""

import asyncio
import time

import pytest

from agentrun_web.adapters.last_look import last_look
from agentrun_web.adapters.tools.http import Endpoint
from tests.support.build import call, flow
from tests.support.server import eventually
from tests.support.stand_in import NEVER, StandIn


@pytest.mark.postgres_only
def test_a_call_that_outlasts_three_takeover_times_is_sent_once(start_server, bank):
    server = start_server(AGENTRUN_TAKEOVER_SECONDS="3")
    server.add_worker()
    api = server.api()
    bank.hold("slow")
    run = api.start(api.publish(flow(call("slow", bank.connect(api, "slow")))), wait=0)
    eventually(lambda: bank.received["slow"])
    for worker in server.workers:  # one of them is draining all that time
        worker.terminate()
    server.add_worker()
    time.sleep(9)
    bank.release("slow")
    assert api.finished(run)["status"] == "complete"
    assert len(bank.received["slow"]) == 1


def test_a_run_that_keeps_crashing_its_worker_fails_and_spares_the_others(start_server, bank):
    server = start_server()
    api = server.api()
    with StandIn(lambda request: NEVER) as poison:
        api.add_tool("poison", poison.url, read_only=True)
        guilty = api.start(api.publish(flow(call("boom", "poison"))), wait=0)
        slow = call("slow", bank.connect(api, "slow", read_only=True))
        bank.hold("slow")
        innocent = api.start(api.publish(flow(slow)), wait=0)
        eventually(lambda: poison.requests and bank.received["slow"])
        server.kill()
        # As after three more crashes of both, and one of the guilty run alone.
        server.query("UPDATE runs_run SET crashes = 3")
        server.query(f"UPDATE runs_run SET crashes = 5 WHERE id = '{guilty['id']}'")
        bank.release("slow")
        server.start()
        eventually(lambda: len(poison.requests) == 2)
        server.crash_and_restart()
        api = server.api()
        assert api.finished(guilty)["error"]["code"] == "run_keeps_crashing"
        assert api.finished(innocent)["status"] == "complete"
        assert len(poison.requests) == 2


def test_only_crashes_with_no_progress_between_them_add_up(transactional_db):
    from agentrun_web.accounts.users import add_user
    from agentrun_web.actions.publishing import create_workflow
    from agentrun_web.actions.starting import Start, start_run
    from agentrun_web.runner.ownership import recover
    from agentrun_web.runs.models import EventRow, Run
    from tests.support.build import put

    author = add_user("author", ["author"], None, by="the test")
    create_workflow("flow", flow(put("a", 1)), by=author)
    run = start_run(Start("flow", {}, by=author, trigger="api"))

    def crash():
        recover(Run.objects.all())
        return Run.objects.get().crashes

    assert [crash(), crash()] == [1, 2]
    EventRow.objects.create(run=run, seq=2, at_us=0, type="node.end")
    assert [crash() for _ in range(4)] == [1, 2, 3, 3]


@pytest.mark.parametrize("method", ["POST", "DELETE"])
async def test_a_request_does_not_leave_if_the_last_look_refuses(method):
    looks = []

    async def look():
        looks.append(time.monotonic())
        if len(looks) == (2 if method == "POST" else 1):  # the last before the bytes are written
            raise PermissionError

    with StandIn() as service:
        last_look.set(look)
        endpoint = Endpoint(service.url, method=method)
        with pytest.raises(Exception, match=r"broke off|^$"):
            await endpoint.send({"refused": 1}, "key")
        await asyncio.sleep(0.1)
        assert service.requests == []
        await endpoint.send({}, "key")
        assert len(service.requests) == 1
