import itertools

import pytest
from standardwebhooks import Webhook

from tests.support.build import review
from tests.support.invoices import ACME, invoice_flow
from tests.support.server import eventually
from tests.support.stand_in import NEVER, Reply, StandIn

_names = itertools.count()


@pytest.fixture
def erp(api):
    with StandIn() as erp:
        yield erp
    for receiver in api.all("/receivers"):  # or retries would go to ports that are no longer ours
        api.delete(f"/receivers/{receiver['id']}")


def calling(api, stand_in, *steps, on=("run.finished",)):
    """A workflow that calls back there, and the receiver."""
    receiver = api.ok("POST", "/receivers", {"name": f"ERP {next(_names)}", "url": stand_in.url})
    slug = api.publish(invoice_flow(*steps))
    wanted = [{"receiver": receiver["id"], "on": one} for one in on]
    api.ok("PUT", f"/workflows/{slug}/callbacks", {"items": wanted})
    return slug, receiver


def outbox(api, run):
    return api.all(f"/outbox?run={run['id']}")


def test_a_review_and_the_end_are_each_told_once_and_signed(api, erp):
    slug, receiver = calling(api, erp, review("look"), on=("run.finished", "review.opened"))
    test = api.start(slug, ACME, fixtures={})
    run = api.start(slug, ACME)
    [opened] = api.open_reviews(run)
    eventually(lambda: erp.requests)
    api.decide(opened)
    api.decide(api.open_reviews(test)[0])
    eventually(lambda: [one["status"] for one in outbox(api, run)] == ["delivered"] * 2)
    verifier = Webhook(receiver["secret"])
    needed, ended = (verifier.verify(one.body, dict(one.headers)) for one in erp.requests)
    assert (needed["type"], needed["data"]["review"]["id"]) == ("review.opened", opened["id"])
    assert (ended["type"], ended["data"]["run"]["status"]) == ("run.finished", "complete")
    assert ended["data"]["run"]["output"] == {"number": "007", "paid": 12.5}
    assert api.finished(test)["status"] == "complete" and outbox(api, test) == []


def test_it_can_be_resent_by_hand_under_the_same_id_until_the_run_is_erased(server, api, erp):
    run = api.start(calling(api, erp)[0], ACME)
    eventually(lambda: outbox(api, run)[0]["status"] == "delivered")
    resend = f"/outbox/{outbox(api, run)[0]['id']}/resend"
    assert server.api("auditor").post(resend).status_code == 403
    server.api("author").ok("POST", resend)
    eventually(lambda: len(erp.requests) == 2)
    assert len({(one.headers["webhook-id"], one.body) for one in erp.requests}) == 1
    api.ok("POST", f"/runs/{run['id']}/erase")
    assert api.post(resend).status_code == 409


def test_only_an_admin_allows_an_address_and_its_secret_is_shown_once(server, api, erp):
    author, (slug, receiver) = server.api("author"), calling(api, erp)
    assert author.post("/receivers", json={"name": "Mine", "url": erp.url}).status_code == 403
    wanted = {"items": [{"receiver": erp.url, "on": "run.finished"}]}
    assert author.put(f"/workflows/{slug}/callbacks", json=wanted).status_code == 422
    assert api.post("/receivers", json={"name": "Bad", "url": "erp"}).status_code == 422
    assert receiver["secret"] not in api.get("/receivers").text + api.get("/audit").text
    assert not server.holds(receiver["secret"].encode())


def test_a_receiver_that_hangs_delays_no_other(api, erp):
    with StandIn(lambda request: NEVER) as hanging:
        stuck = api.start(calling(api, hanging)[0], ACME)
        eventually(lambda: hanging.requests)
        api.start(calling(api, erp)[0], ACME)
        eventually(lambda: erp.requests)
        assert outbox(api, stuck)[0]["triedAt"] is None


def test_a_redirect_is_not_followed(api, erp):
    with StandIn() as elsewhere:
        erp.will(Reply(status=307, headers={"Location": elsewhere.url}))
        run = api.start(calling(api, erp)[0], ACME)
        assert "307" in eventually(lambda: outbox(api, run)[0]["problem"])
        assert elsewhere.requests == []
