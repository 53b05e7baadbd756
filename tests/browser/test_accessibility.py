"""axe on every page, in light and dark. Pages are found by following links, as a person would."""

from urllib.parse import urlsplit

import pytest
from django.urls import resolve

from tests.editor.driver import Editor
from tests.evaluation.flows import as_told, gated, to_the_end
from tests.support.build import call, flow, put, review
from tests.support.examples import Office, add_queue, invoice_fields, start_invoice
from tests.support.invoices import ACME, invoice_flow, sheet_of, upload
from tests.support.models import Judge
from tests.support.server import eventually
from tests.support.settings import SettingsPages
from tests.support.shared import REPOSITORY
from tests.support.visitor import Visitor, found_in

AXE = REPOSITORY / "editor/client/node_modules/axe-core/axe.min.js"
pytestmark = pytest.mark.skipif(not AXE.exists(), reason="run `npm ci` in editor/client")

FILES = {
    *("workflow-download", "cases-download", "batch-csv", "batch-xlsx", "runs-csv", "run-export"),
    *("run-report", "run-file", "review-file", "inbox-count", "schedule-preview", "openapi-json"),
}
SERIOUS = """async (theme) => {
  document.documentElement.dataset.theme = theme;
  document.getAnimations().forEach((animation) => animation.cancel());
  const { violations } = await axe.run({ iframes: false, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 150)}`));
}"""
DRAWN = """() => !document.querySelector(".flow-mount:empty, #docs:not(:has(.opblock))")
  && (!location.pathname.endsWith("/edit/") || document.querySelector(".react-flow__node"))"""
LINKS = "[...document.links].filter((link) => link.origin === origin).map((link) => link.href)"


def findings(page):
    page.evaluate(AXE.read_text())
    path = urlsplit(page.url).path
    return [f"{path} ({t}) {one}" for t in ("light", "dark") for one in page.evaluate(SERIOUS, t)]


@pytest.fixture(scope="module")
def server(start_module_server):
    with Office() as office, Judge(as_told) as jev:
        server = start_module_server(**jev.environment)
        office.install(server.api())
        add_queue(server, "operations", "reviewer", allows_bulk=True)
        server.api().publish(invoice_flow(), "bills")
        server.office = office
        yield server


def cases_and_runs(api):
    reading, run = (start_invoice(api, invoice_fields(4900)) for _ in range(2))
    api.decide(api.open_reviews(run)[0], answer=invoice_fields(4900))
    cases = [api.open_reviews(api.settled(one))[0] for one in (reading, run)]
    failed = api.start(api.publish(flow(call("Find", "find_purchase_order", {"number": "x"}))))
    views = ("", "?tab=decisions", "?tab=durations&node=/root/steps/0")
    return [
        *(f"/inbox/{one['id']}/" for one in cases),
        *(f"/runs/{run['id']}/{view}" for view in views),
        *(f"/runs/{failed['id']}/", "/runs/?status=failed"),
    ]


def evaluations(api, admin):
    api.publish(gated(0.8), "claims")
    admin.submit("/workflows/claims/thresholds/spot-checks/", percent=100, queue="default")
    reviewed = to_the_end(api, "claims", {"claim": "a", "confidence": 0.7}, edits={"claim": "b"})
    automatic = api.start("claims", {"claim": "c", "confidence": 0.9})
    [spot_check] = eventually(lambda: api.open_reviews(automatic))
    admin.submit(f"/runs/{reviewed['id']}/save-as-case/", name="Reviewed")
    api.ok("POST", "/workflows/claims/versions", {"document": gated(0.6)})
    api.ok("POST", "/workflows/claims/backtests?wait=60", {"document": gated(0.5)})
    tabs = ("backtest", "thresholds", "cases", "history")
    return [f"/inbox/{spot_check['id']}/", *(f"/workflows/claims/{tab}/" for tab in tabs)]


def triggers_and_settings(server, api, admin):
    upload(api, "bills", sheet_of("1", "2"), wait=60)
    api.ok("POST", "/workflows/bills/webhooks", {"name": "Shop"})
    api.ok("POST", "/workflows/bills/schedules", {"name": "Daily", "cron": "@daily", "input": ACME})
    api.ok("POST", "/receivers", {"name": "Office", "url": server.office.url})
    address = server.office.url.replace("http://", "json://")
    channel = {"name": "Team", "revision": 0, "address": address, "occasions": ["overdue"]}
    SettingsPages(server).save("channels/new/chat/", **channel)
    shop = SettingsPages(server).connect("http", "shop", url=server.office.url, auth="bearer")
    admin.submit("/workflows/bills/approval/", needed="on")
    api.ok("POST", "/workflows/bills/versions", {"document": invoice_flow(put("note", 1))})
    tabs = ("batches", "triggers", "history")
    return [shop.path, *(f"/workflows/bills/{tab}/" for tab in tabs)]


def test_no_page_that_links_lead_to_has_a_serious_finding(server, api, open_page):
    admin = Visitor(server, "admin")
    to_visit = ["/", "/sign-out/", *cases_and_runs(api), *evaluations(api, admin)]
    to_visit += triggers_and_settings(server, api, admin)
    reached = {resolve(urlsplit(address).path).url_name for address in to_visit} | FILES
    page, found = open_page(server, "admin"), []
    for address in to_visit:
        assert page.goto(address).ok, address
        page.wait_for_function(DRAWN)
        page.evaluate("document.querySelectorAll('main details').forEach((one) => one.open = true)")
        found += findings(page)
        for link in page.evaluate(LINKS):
            if (name := resolve(urlsplit(link).path).url_name) not in reached | {None}:
                reached.add(name)
                to_visit.append(link)
    assert not found, "\n".join(found)
    far = {
        "backtest-run",
        "case",
        "batch",
        "schedule",
        "proposal",
        "channel",
        "run-fork",
        "tool-new",
    }
    assert far <= reached


def test_nor_has_a_page_for_someone_who_is_not_signed_in(server, open_page):
    admin = Visitor(server, "admin")
    person = found_in(admin.get("/people/"), r'href="(/people/\d+/)"[^>]*>reviewer2')
    links = [
        found_in(admin.submit("/people/invite/", roles="reviewer"), r"/join/[\w-]+/"),
        found_in(admin.submit(f"{person}password-link/"), r"/new-password/[\w-]+/"),
    ]
    pages = (open_page(server, None, path) for path in ("/sign-in/", "/nowhere/", *links))
    assert not (found := [one for page in pages for one in findings(page)]), "\n".join(found)


def test_nor_has_a_page_that_only_a_form_or_the_editor_leads_to(server, api, open_page):
    api.start(api.publish(flow(review("Tick me", queue="operations"))))
    page = open_page(server, "admin", "/inbox/?q=tick")
    page.get_by_label("Tick: Tick me").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Approve…").click()
    found = findings(page)
    page.goto("/workflows/bills/batches/")
    sheet = {"name": "may.csv", "mimeType": "text/csv", "buffer": sheet_of("3").encode()}
    page.get_by_label("A CSV or XLSX file").set_input_files(sheet)
    with page.expect_navigation():
        page.get_by_role("button", name="Upload").click()
    found += findings(page)
    editor = Editor.open(open_page, server, "support")
    editor.select("Check the answer")
    found += findings(editor.page)
    editor.open_test()
    found += findings(editor.page)
    editor.button("Publish…").click()
    editor.page.get_by_text("All 4 test cases pass").wait_for()
    found += findings(editor.page)
    assert not found, "\n".join(found)
