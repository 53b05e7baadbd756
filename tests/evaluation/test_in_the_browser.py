import re

from playwright.sync_api import expect

from tests.evaluation.flows import gated, stop, to_the_end
from tests.support.server import eventually
from tests.support.visitor import Visitor


def test_from_unknown_to_an_estimate_to_the_draft_and_its_backtest(server, api, open_page):
    slug = api.publish(gated(0.8))
    to_the_end(api, slug, {"claim": "a", "confidence": 0.5}, "reject", reason="No.")
    to_the_end(api, slug, {"claim": "<b>b</b>", "confidence": 0.72}, edits={"claim": "mended"})
    to_the_end(api, slug, {"claim": "c", "confidence": 0.75})
    api.start(slug, {"claim": "d", "confidence": 0.9})
    page = open_page(server, "builder", f"/workflows/{slug}/thresholds/")
    shown = page.locator("[data-threshold]:visible")
    expect(shown).to_contain_text(re.compile("1 of 4 cases.*None seen.*Unknown", re.S))

    page.get_by_label("Share of automatic cases").select_option("100")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("100% of automatic cases")).to_be_visible()
    run = api.start(slug, {"claim": "the checked claim", "confidence": 0.95, "secret": "hidden"})
    [check] = eventually(lambda: api.open_reviews(run))
    journal = api.events(run)
    inbox = open_page(server, "reviewer", "/inbox/?type=spot_check")
    inbox.get_by_role("link", name="Spot check: Ask").click()
    expect(inbox.locator("main")).to_contain_text("the checked claim")
    expect(inbox.locator("main")).to_contain_text("Is this claim fine?")
    assert "hidden" not in inbox.locator("main").inner_text()
    inbox.get_by_role("button", name="It was right").click()
    eventually(lambda: not api.open_reviews(run))
    assert (api.settled(run)["status"], api.events(run)) == ("complete", journal)
    audit = Visitor(server, "auditor").get("/audit/").text
    assert "Spot check: it was right" in audit and check["id"] in audit

    page.reload()
    page.get_by_role("slider").fill("0.7")
    expect(shown).to_contain_text(re.compile("4 of 5 cases: 2 more.*1 of 3 seen.*25.0%", re.S))
    page.get_by_role("button", name="Put 0.70 in the draft").click()
    expect(page.get_by_text("The draft has 0.7.")).to_be_visible()
    assert api.start(slug, {"claim": "e", "confidence": 0.75})["status"] == "waiting"

    page.get_by_role("link", name="Backtest the draft").click()
    page.get_by_role("button", name="Run a backtest").click()
    expect(page.get_by_text("2 of 5 runs would have gone differently")).to_be_visible()
    page.locator("#runs").get_by_role("link", name="<b>b</b>").click()
    parting = page.locator(".parting + tr td")
    expect(parting).to_contain_text(["Approved by admin, with changes", "Nobody is asked"])
    expect(page.locator("tfoot td")).to_contain_text(["mended", "<b>b</b>"])


def test_a_failing_case_shows_before_publishing_until_it_is_accepted(server, api, open_page):
    slug = api.publish(gated(0.8, stop("paid")))
    run = api.start(slug, {"claim": "A sure claim", "confidence": 0.9})
    page = open_page(server, "author", f"/runs/{run['id']}/")
    page.get_by_role("link", name="Save as a test case").click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The test case passes")).to_be_visible()
    expect(page.locator("#coverage")).to_contain_text("A person is asked: no test case")

    api.ok("POST", f"/workflows/{slug}/versions", {"document": gated(0.8, stop("settled"))})
    assert "test cases failed" in Visitor(server, "auditor").get("/audit/").text
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Publish").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("It should end as “paid”, but would end as “settled”.")
    dialog.get_by_role("link", name="test cases").click()
    page.get_by_role("link", name="A sure claim").click()
    page.get_by_role("button", name="That is meant").click()
    expect(page.get_by_text("The test case passes")).to_be_visible()
    page.get_by_role("link", name="A sure claim").click()
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No test cases yet")).to_be_visible()
