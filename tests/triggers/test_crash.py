import httpx2

from tests.support.invoices import ACME, invoice_flow, paying, runs_of, sheet_of, upload
from tests.support.server import eventually
from tests.support.stand_in import Reply, StandIn


def test_every_way_in_and_out_goes_on_after_a_crash_and_repeats_nothing(server, api, bank):
    """In one test, since a restart is slow."""
    slug, tool = paying(api, bank, repeatable=True)
    bank.hold(tool)
    batch = upload(api, slug, sheet_of(*range(50))).json()
    eventually(lambda: bank.args(tool))

    scheduled = api.publish(invoice_flow())
    settings = {"name": "New year", "cron": "0 0 1 1 *", "input": ACME | {"due": "{due.date}"}}
    schedule = api.ok("POST", f"/workflows/{scheduled}/schedules", settings)

    with StandIn(lambda request: Reply(status=503)) as erp:
        hooked = api.publish(invoice_flow())
        receiver = api.ok("POST", "/receivers", {"name": "Down for now", "url": erp.url})
        wanted = [{"receiver": receiver["id"], "on": "run.finished"}]
        api.ok("PUT", f"/workflows/{hooked}/callbacks", {"items": wanted})
        told = f"/outbox?run={api.start(hooked, ACME)['id']}"
        eventually(lambda: api.all(told)[0]["problem"])
        hook = api.ok("POST", f"/workflows/{api.publish(invoice_flow())}/webhooks", {"name": "A"})
        acknowledged = httpx2.post(hook["url"], json=ACME, trust_env=False).json()["run"]

        server.kill()
        bank.release(tool)
        erp.respond = lambda request: Reply()
        long_ago = "UPDATE triggers_schedule SET next_at = '2020-01-01 00:00:00' WHERE id = '{}'"
        server.query(long_ago.format(schedule["id"]) + " RETURNING id")
        api = server.start().api()

        eventually(lambda: api.all(told)[0]["status"] == "delivered")
        assert {one.headers["webhook-id"] for one in erp.requests} == {api.all(told)[0]["id"]}

    assert api.finished({"id": acknowledged})["status"] == "complete"
    assert httpx2.post(hook["url"], json=ACME, trust_env=False).json()["run"] == acknowledged

    assert api.ok("GET", f"/batches/{batch['id']}?wait=60")["counts"]["complete"] == 50
    assert len({request.key for request in bank.received[tool]}) == 50

    [made_up_for] = eventually(lambda: runs_of(api, scheduled))
    assert made_up_for["input"]["due"] == made_up_for["createdAt"][:4] + "-01-01"
