"""The inbox's pages over HTTP, and the notifications that lead to them."""

import re
from datetime import timedelta

from django.utils import timezone

from agentrun_web.accounts.models import User
from agentrun_web.reviews.models import Review
from tests.support.build import flow, review
from tests.support.examples import add_queue
from tests.support.server import eventually
from tests.support.settings import SettingsPages, text_of
from tests.support.stand_in import StandIn
from tests.support.visitor import Visitor


def open_case(api, label, **settings):
    return api.open_reviews(
        api.start(api.publish(flow(review(label, **settings))), {"who": "a customer"})
    )[0]


def listed(visitor, query):
    return re.findall(r"<a data-case [^>]*>([^<]*)</a>", visitor.get(f"/inbox/?{query}").text)


def test_cases_are_listed_by_priority_then_due_time_in_each_view(server, api):
    add_queue(server, "order", has_every_reviewer=True)
    settings = {
        "plain": {},
        "later": {"due_s": 900},
        "overdue": {"due_s": 0.001},
        "urgent": {"priority": 5},
        "done": {},
    }
    cases = {name: open_case(api, name, queue="order", **more) for name, more in settings.items()}
    server.api("reviewer").ok("POST", f"/reviews/{cases['later']['id']}/claim")
    api.decide(cases["done"])
    visitor = Visitor(server, "reviewer")
    views = {
        view: listed(visitor, f"queue=order&view={view}")
        for view in ("open", "mine", "unclaimed", "overdue", "decided")
    }
    assert views == {
        "open": ["urgent", "overdue", "later", "plain"],
        "mine": ["later"],
        "unclaimed": ["urgent", "overdue", "plain"],
        "overdue": ["overdue"],
        "decided": ["done"],
    }
    assert listed(visitor, "q=URG") == ["urgent"]
    following = Visitor(server, "reviewer2").get(
        f"/inbox/{cases['overdue']['id']}/next/?queue=order"
    )
    assert cases["plain"]["id"] in following.url.path


def test_a_claim_lapses():
    case = Review(
        claimed_by=User(username="someone"), claimed_until=timezone.now() + timedelta(minutes=1)
    )
    assert case.holder.username == "someone"
    case.claimed_until -= timedelta(minutes=2)
    assert case.holder is None


def test_several_are_decided_only_after_confirming_and_only_where_the_queue_allows(server, api):
    add_queue(server, "bulk", has_every_reviewer=True, allows_bulk=True)
    cases = [
        open_case(api, "a", queue="bulk"),
        open_case(api, "b", queue="bulk"),
        open_case(api, "c"),
    ]
    ids, visitor = [case["id"] for case in cases], Visitor(server, "reviewer")
    form = {"decision": "approve", "review": ids} | {f"revision {one}": 1 for one in ids}

    def statuses():
        return [api.ok("GET", f"/reviews/{one}")["status"] for one in ids]

    assert "Approve 3 cases?" in visitor.submit("/inbox/several/", **form).text
    assert statuses() == ["open"] * 3
    assert "on its own page" in visitor.submit("/inbox/several/", confirmed="", **form).text
    assert statuses() == ["approved", "approved", "open"]


def test_the_page_asks_for_a_reason_to_reject(server, api):
    case, visitor = open_case(api, "ask"), Visitor(server, "reviewer")
    page = f"/inbox/{case['id']}/"
    assert "Say why you are rejecting it." in visitor.submit(page, reject="", revision=1).text
    assert "has changed" in visitor.submit(page, reject="", reason="No.").text
    visitor.submit(page, reject="", reason="Not <b>owed</b>.", revision=1)
    assert "Not &lt;b&gt;owed&lt;/b&gt;." in visitor.get(page).text


def test_the_dashboard_counts_escalations_and_overrulings(server, api):
    add_queue(server, "figures", has_every_reviewer=True)
    step = review("Large ones", queue="figures") | {
        "when": {"predicate": "gte", "path": "n", "n": 3}
    }
    slug = api.publish(flow(step))
    cases = [case for n in range(1, 6) for case in api.open_reviews(api.start(slug, {"n": n}))]
    api.decide(cases[0])
    api.decide(cases[1], "reject")
    text = text_of(Visitor(server, "reviewer").get("/inbox/dashboard/?queue=figures"))
    assert "Backlog 1 open case" in text
    assert "Large ones test 3 60% of 5 50% of 2 decided" in text


def test_notices_hold_a_link_that_decides_nothing_and_no_data(start_server):
    server = start_server()
    with StandIn() as chat:
        address = chat.url.replace("http://", "json://")
        form = {
            "name": "Team",
            "revision": 0,
            "address": address,
            "occasions": ["new", "due_soon", "overdue"],
        }
        SettingsPages(server).save("channels/new/chat/", **form)
        case = open_case(server.api(), "A private summary", due_s=4)
        eventually(lambda: len(chat.requests) == 3)
    messages = [request.json["message"] for request in chat.requests]
    assert [re.search("is (.*) in the", one)[1] for one in messages] == [
        "waiting",
        "due soon",
        "overdue",
    ]
    assert not any(word in str(messages) for word in ("private", "customer"))
    link = re.search(r"http\S+", messages[0])[0]
    for visitor in (Visitor(server), Visitor(server, "reviewer")):
        assert visitor.get(link).status_code == visitor.head(link).status_code == 200
    assert server.api().ok("GET", f"/reviews/{case['id']}")["status"] == "open"
