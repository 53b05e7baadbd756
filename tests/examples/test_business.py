"""The invoice and customer examples, unscripted, against stand-ins for their systems."""

import pytest

from tests.support.examples import Office, add_queue, invoice_fields, start_invoice, upload
from tests.support.models import Chat, Judge, answers, verdict
from tests.support.settings import text_of
from tests.support.visitor import Visitor

DIRECTORS = [
    {"name": "Alex Sample", "born": "1970-05-02"},
    {"name": "Sam Placeholder", "born": "1984-11-19"},
]


@pytest.fixture(scope="module")
def chat():
    with Chat() as chat:
        yield chat


@pytest.fixture(scope="module")
def judge():
    with Judge() as judge:
        yield judge


@pytest.fixture(scope="module")
def office():
    with Office() as office:
        yield office


@pytest.fixture(scope="module")
def server(start_module_server, chat, judge, office):
    server = start_module_server(**chat.environment | judge.environment)
    office.install(server.api())
    add_queue(server, "operations", "reviewer", "reviewer2")
    return server


@pytest.fixture
def invoice(api, chat, office):
    office.requests.clear()

    def start(total, **fields):
        chat.will(answers(invoice_fields(total, **fields)))
        run = start_invoice(api, invoice_fields(total, **fields))
        return run, api.open_reviews(run)[0]

    return start


def status_of(api, case, **fields):
    return api.post(
        f"/reviews/{case['id']}/decision", json={"decision": "approve", **fields}
    ).status_code


def test_an_invoice_is_read_from_its_pdf_and_paid_once_approved(api, chat, office, invoice):
    run, case = invoice(4900)
    assert "Total: 4900" in str(chat.requests[-1].json["messages"])
    assert (case["queue"], case["approvals"], case["priority"], office.sent("pay_invoice")) == (
        "operations",
        1,
        0,
        [],
    )
    api.decide(case)
    assert api.finished(run)["outcome"] == "paid"
    assert office.sent("pay_invoice") == [
        {"supplier": "Example Paper Ltd", "number": "INV-2041", "amount": 4900}
    ]


def test_a_large_past_due_invoice_comes_first_and_needs_two_people(server, api, office, invoice):
    run, case = invoice(5000.01, due="2020-01-01")
    assert case["priority"] > 1000
    server.api("reviewer").decide(case)
    assert (api.settled(run)["status"], office.sent("pay_invoice")) == ("waiting", [])
    server.api("reviewer2").decide(case)
    assert api.finished(run)["outcome"] == "paid"


@pytest.mark.parametrize(("before", "after"), [(4900, 49_000), (4990, 5010)])
def test_an_edit_cannot_get_a_large_invoice_paid_on_one_approval(
    api, office, invoice, before, after
):
    _, case = invoice(before)
    assert status_of(api, case, edits={"invoice.total": after}) == 422
    assert (
        status_of(
            api,
            case,
            edits={"invoice.total": after, "invoice.lines": invoice_fields(after)["lines"]},
        )
        == 422
    )
    assert office.sent("pay_invoice") == []


def test_a_total_that_is_a_cent_out_or_far_from_its_order_cannot_be_approved(api, invoice):
    run, case = invoice(300.01, lines=invoice_fields(300)["lines"])
    assert status_of(api, case) == 422
    assert status_of(api, case, edits={"invoice.total": 300}) == 200
    assert api.finished(run)["outcome"] == "paid"
    assert [
        status_of(api, invoice(total, purchase_order="PO-1000")[1]) for total in (1020, 1020.01)
    ] == [200, 422]


def test_an_unknown_order_goes_to_a_clerk(api, invoice):
    run, case = invoice(200, purchase_order="none")
    assert case["queue"] == "clerks"
    api.decide(case, answer={"total": 200, "cost_centre": "marketing"})
    api.settled(run)
    assert api.open_reviews(run)[0]["queue"] == "marketing"


def test_a_customer_with_no_real_hit_is_clear_without_a_person(api, judge):
    judge.will(verdict(**{"0.real": False}))
    assert (
        api.start(
            "customer-check", {"customer": "C-1", "company": "Namesake Ltd", "directors": DIRECTORS}
        )["outcome"]
        == "clear"
    )


def test_asking_for_documents_waits_across_a_restart_and_goes_back_to_the_reviewer(server, office):
    api = server.api()
    run = api.start(
        "customer-check", {"customer": "C-2", "company": "Doubtful Ltd", "directors": DIRECTORS}
    )
    (case,) = api.open_reviews(run)
    assert status_of(api, case, answer="maybe") == 422
    api.decide(case, answer="ask for documents")
    assert (api.settled(run)["status"], api.open_reviews(run)) == ("waiting", [])
    server.crash_and_restart()
    api = server.api()
    passport = upload(api, "passport.txt", b"A passport.")
    api.ok(
        "POST",
        "/workflows/customer-check/signals",
        {"key": "reply C-2", "value": {"message": "Here.", "file": passport}},
    )
    api.settled(run)
    (case,) = api.open_reviews(run)
    assert api.ok("GET", f"/reviews/{case['id']}")["shown"]["reply"]["value"]["message"] == "Here."
    assert api.get(f"/runs/{run['id']}/files/{passport['file']}").content == b"A passport."
    api.decide(case, answer="refuse")
    assert (api.finished(run)["outcome"], office.sent("request_documents")) == (
        "refused",
        [{"customer": "C-2"}],
    )
    listed = text_of(Visitor(server, "auditor").get("/runs/?outcome=refused"))
    assert ("Doubtful Ltd" in listed, "Namesake Ltd" in listed) == (True, False)
