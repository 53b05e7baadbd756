"""Each way in and out, set up in a real browser."""

import csv
import os
import subprocess
import sys

import httpx2
import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.build import flow, put, review
from tests.support.invoices import ACME, INVOICE, invoice_flow, make_unique, paying, runs_of
from tests.support.server import eventually
from tests.support.stand_in import StandIn
from tests.support.visitor import Visitor, found_in


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_schedule_is_made_from_plain_choices_with_a_preview(server, api, open_page):
    slug = api.publish(invoice_flow())
    page = open_page(server, "author", f"/workflows/{slug}/triggers/", timezone_id="Europe/Berlin")
    page.get_by_role("link", name="Add a schedule").click()
    page.get_by_label("Name", exact=True).fill("Rent")
    page.get_by_label("Repeat").select_option("cron")
    page.get_by_label("Cron line").fill("0 25 * * *")
    expect(page.locator("#times")).to_have_text("Bad hour.")
    page.get_by_label("Repeat").select_option("weekly")
    for day in ("Tuesday", "Wednesday", "Thursday"):
        page.get_by_label(day).uncheck()
    page.get_by_label("At", exact=True).fill("07:15")
    expect(page.locator("#times")).to_contain_text("Monday and Friday at 07:15")
    expect(page.locator("#times li")).to_contain_text(["07:15 CE"] * 5)
    for label, text in [("Supplier", "Landlord"), ("Invoice number", "{due.date}")]:
        page.get_by_label(label).fill(text)
    click(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("This is needed, but missing.")
    page.get_by_label("Amount").fill("900")
    click(page, "Save")
    expect(page.get_by_text("Monday and Friday at 07:15, Europe/Berlin")).to_be_visible()
    [saved] = api.all(f"/workflows/{slug}/schedules")
    assert (saved["cron"], saved["input"]["number"]) == ("15 7 * * 1,5", "{due.date}")
    page.get_by_role("link", name="Rent").click()
    page.get_by_label("Switched on").uncheck()
    click(page, "Save")
    expect(page.get_by_text("Off", exact=True)).to_be_visible()
    assert api.all(f"/workflows/{slug}/schedules") == [saved | {"on": False, "nextTimes": []}]


def test_a_webhook_is_mapped_after_seeing_why_a_delivery_was_refused(server, api, open_page):
    slug = api.publish(invoice_flow())
    page = open_page(server, "author", f"/workflows/{slug}/triggers/webhooks/new/")
    page.get_by_label("Name", exact=True).fill("Shop")
    click(page, "Save")
    address = page.locator("#address").inner_text()
    payload = {"supplier": "Acme", "amount": 3, "order": {"id": 7}}
    assert httpx2.post(address, json=payload, trust_env=False).status_code == 422
    page.reload()
    expect(page.locator("#deliveries")).to_contain_text("The payload has no {number}.")
    expect(page.locator('datalist option[value="{order.id}"]')).to_have_count(1)
    page.get_by_label("Invoice number").fill("{order.id}")
    click(page, "Save")
    expect(page.get_by_role("status")).to_have_text("The webhook is saved.")
    assert httpx2.post(address, json=payload, trust_env=False).status_code == 202
    assert runs_of(api, slug)[0]["input"]["number"] == "7"


def test_a_batch_is_mapped_followed_retried_and_downloaded(server, api, bank, open_page):
    slug, tool = paying(api, bank)
    page = open_page(server, "author", f"/workflows/{slug}/triggers/reference/")
    click(page, "Supplier")
    click(page, "Invoice number")
    page.get_by_label("Take each reference only once").check()
    click(page, "Save")
    page.get_by_role("link", name="Batches").click()
    content = "Supplier;Nr;Amount\nMüller;007;1.250\nB;8;2\nB;8;2\n".encode("cp1252")
    page.get_by_label("A CSV or XLSX file").set_input_files(
        {"name": "may.csv", "mimeType": "text/csv", "buffer": content}
    )
    click(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text('column "number": It is needed')
    page.get_by_label("Invoice number").select_option(label="B: Nr")
    expect(page.get_by_role("alert")).to_contain_text('Row 2, column "Amount"')
    page.get_by_label("Numbers").select_option("comma")
    expect(page.get_by_role("alert")).not_to_contain_text("Row 2,")
    page.get_by_label("Leave out the rows").check()
    expect(page.get_by_text("Left out: 1 row (4).")).to_be_visible()
    assert runs_of(api, slug) == []
    bank.hold(tool)
    bank.answer(tool, 400)
    click(page, "Start 2 runs")
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "0")
    bank.release(tool)
    click(page, "Retry 1 failed row")
    expect(page.get_by_role("link", name="Complete 2")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="as CSV").click()
    with open(download.value.path(), encoding="utf-8-sig") as saved:
        first = next(csv.DictReader(saved))
    assert (first["Supplier"], first["Nr"], first["Result: paid"]) == ("Müller", "007", "1250")


def test_an_admin_allows_an_address_and_an_author_sends_callbacks_there(server, api):
    slug = api.publish(invoice_flow())
    path, author = f"/workflows/{slug}/triggers/callbacks/", Visitor(server, "author")
    with StandIn() as erp:
        allowed = Visitor(server, "admin").submit("/settings/callbacks/", name="Books", url=erp.url)
        secret = found_in(allowed, r"whsec_[^<]+")
        receiver = found_in(author.get(path), r'(?s)Tell Books.*?value="(\w+)"')
        author.submit(path, **{"run.finished": receiver})
        api.start(slug, ACME)
        eventually(lambda: "Delivered" in author.get(path).text)
        author.submit(path, resend=found_in(author.get(path), r'name="resend" value="(\w+)"'))
        eventually(lambda: len(erp.requests) == 2)
    assert Webhook(secret).verify(erp.requests[1].body, dict(erp.requests[1].headers))


@pytest.mark.parametrize("has_file", [False, True])
def test_the_snippets_work_as_shown_with_a_token_for_that_workflow(server, api, tmp_path, has_file):
    quoted = {"type": "string", "examples": ['It\'s "$HOME" `id` \\n\n']}
    more = {"quoted": quoted} | ({"scan": {"format": "file"}} if has_file else {})
    schema = INVOICE | {"properties": INVOICE["properties"] | more}
    slug, author = api.publish(flow(put("a", 1), input_schema=schema)), Visitor(server, "author")
    made = author.submit("/account/tokens/", name="Script", days=7, workflows=slug)
    assert "Only starts test" in made.text
    page = author.get(f"/workflows/{slug}/triggers/api/")
    (tmp_path / "document.pdf").write_bytes(b"%PDF-1.4")
    environment = {"AGENTRUN_TOKEN": found_in(made, r"agr_[\w-]+"), "PATH": os.environ["PATH"]}
    for name, program in [("curl", "sh"), ("python", sys.executable)]:
        code = found_in(page, rf'(?s)<pre id="snippet-{name}">(.*?)</pre>')
        printed = subprocess.check_output([program, "-c", code], env=environment, cwd=tmp_path)
        assert b'"status":"complete"' in printed
    by_python, by_curl = (run["input"] for run in runs_of(api, slug))
    assert by_python == by_curl and by_curl["quoted"] == quoted["examples"][0]
    assert ("scan" in by_curl) == has_file


def test_a_rejected_runs_reference_is_freed_on_its_page(server, api):
    make_unique(api, slug := api.publish(invoice_flow(review("look"))))
    run, author = api.start(slug, ACME), Visitor(server, "author")
    api.decide(api.open_reviews(run)[0], "reject", reason="Wrong amount")
    api.finished(run)
    page = author.get(f"/runs/{run['id']}/")
    after = author.submit(found_in(page, r'formaction="([^"]+release-reference/)"'))
    assert "Free its reference" not in after.text
    assert api.start(slug, ACME)["status"] == "waiting"


def test_an_auditor_reads_the_pages_and_changes_nothing(server, api):
    slug, auditor = api.publish(invoice_flow()), Visitor(server, "auditor")
    hook = api.ok("POST", f"/workflows/{slug}/webhooks", {"name": "Shop"})
    timing = {"name": "Daily", "cron": "@daily", "input": ACME}
    schedule = api.ok("POST", f"/workflows/{slug}/schedules", timing)
    changes = {
        f"triggers/webhooks/{hook['id']}/": {"renew": ""},
        f"triggers/schedules/{schedule['id']}/": {"remove": ""},
        "triggers/reference/": {"pattern": "{number}"},
        "triggers/agents/": {"is_offered": "on", "description": "Pays"},
        "triggers/callbacks/": {},
    }
    for path, change in changes.items():
        page = auditor.get(f"/workflows/{slug}/{path}")
        assert page.status_code == 200 and hook["url"] not in page.text
        assert auditor.submit(f"/workflows/{slug}/{path}", **change).status_code == 403
        assert Visitor(server, "reviewer").get(f"/workflows/{slug}/{path}").status_code == 403
    offer = changes["triggers/agents/"]
    Visitor(server, "author").submit(f"/workflows/{slug}/triggers/agents/", **offer)
    assert api.ok("GET", f"/workflows/{slug}")["mcpDescription"] == "Pays"
    assert "Webhook saved" in auditor.get("/audit/?topic=triggers").text


def test_the_api_docs_load_from_this_server_alone(server, open_page):
    page, asked = open_page(server, None, "/healthz"), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/api/v1/docs")
    page.get_by_text("Start a run", exact=True).click()
    expect(page.get_by_text("Idempotency-Key").first).to_be_visible()
    assert all(url.startswith((server.url, "data:")) for url in asked)
