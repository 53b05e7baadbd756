"""A day's work for a finance reviewer, and an auditor's question."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.examples import Office, add_queue, invoice_fields, start_invoice
from tests.support.models import Chat, Judge, answers

PHONE = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def stand_ins():
    with Chat() as chat, Judge() as judge, Office() as office:
        yield chat, judge, office


@pytest.fixture(scope="module")
def server(start_module_server, stand_ins):
    chat, judge, office = stand_ins
    server = start_module_server(**chat.environment | judge.environment)
    office.install(server.api())
    add_queue(server, "operations", "reviewer")
    add_queue(server, "compliance", "reviewer2")
    return server


def test_thirty_invoices_are_cleared_by_keyboard_and_phone(server, api, stand_ins, open_page):
    chat, _, office = stand_ins
    runs = []
    for number in range(30):
        invoice = invoice_fields(400 + number, f"INV-{number}")
        misread = invoice | {"total": 4010} if number == 1 else invoice
        chat.will(answers(misread))
        runs.append(start_invoice(api, invoice))
    page = open_page(server, "reviewer", "/inbox/")

    def at(number):
        expect(page.get_by_role("heading", level=1)).to_contain_text(f"invoice INV-{number}?")
        page.wait_for_load_state("domcontentloaded")

    page.keyboard.press("j")
    page.keyboard.press("Enter")
    for number in range(27):
        at(number)
        if number == 1:
            page.keyboard.press("e")
            while not page.get_by_label("Total").evaluate("(one) => one.matches(':focus')"):
                page.keyboard.press("Tab")
            page.keyboard.type("401")
            page.keyboard.press("Escape")
        if number == 2:
            page.keyboard.type("rA duplicate.\n")
        else:
            page.keyboard.press("a")
    at(27)
    page = open_page(server, "reviewer", "/inbox/", **PHONE)
    page.get_by_role("link", name="INV-27").tap()
    for number in range(27, 30):
        at(number)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.get_by_role("button", name="Approve").tap()
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    assert [api.finished(run)["status"] for run in runs].index("rejected") == 2
    paid = sorted(one["amount"] for one in office.sent("pay_invoice"))
    assert paid == [400, 401, *range(403, 430)]


def test_an_auditor_finds_who_refused_a_customer_and_why_and_exports_proof(server, api, open_page):
    director = {"name": "Alex Sample", "born": "1970-05-02"}
    customer = {"customer": "C-7", "company": "Doubtful Ltd", "directors": [director]}
    run = api.start("customer-check", customer)
    reason = "The same date of birth."
    server.api("reviewer2").decide(api.open_reviews(run)[0], answer="refuse", reason=reason)
    api.finished(run)
    page = open_page(server, "auditor", "/audit/?q=doubtful", timezone_id="Asia/Tokyo")
    expect(page.locator("tbody tr")).to_have_text([re.compile("reviewer2.*Review answered", re.S)])
    page.get_by_role("link", name="Doubtful Ltd").click()
    expect(page.locator("#run-step")).to_contain_text("reviewer2 answered “refuse”.")
    expect(page.get_by_text(reason).first).to_be_in_viewport()
    expect(page.get_by_role("link", name="version 1")).to_be_visible()
    page.get_by_role("link", name="Case file").click()
    expect(page.locator("time").first).to_contain_text("GMT+9")
    with page.expect_download() as proof:
        page.get_by_role("link", name="Export proof").click()
    assert server.cli("verify", str(proof.value.path())).returncode == 0
    assert reason in proof.value.path().read_text()
