"""The main job, on a new installation with no key: design, run, approve, audit."""

import json
import re

from playwright.sync_api import expect

from agentrun_web.examples import EXAMPLES
from tests.editor.driver import Editor
from tests.support.server import Server

REQUEST = "Can I pay for my plan in pineapples?"


def publish_version_two(page):
    page.get_by_role("link", name="Open the editor").click()
    editor = Editor(page)
    editor.card("Is it good enough?").click()
    editor.type("Compared with", "90%", editor.row(1))
    editor.button("Add a step after Take the best passage").click()
    editor.choose("Use a tool")
    expect(editor.card("Use a tool")).to_have_attribute("data-problem", "error")
    editor.option("Tool", "search_help")
    editor.type("query", "{answer}")
    expect(editor.problems()).to_have_text("No problems")
    editor.publish(2)
    page.get_by_role("link", name="Versions").click()
    versions = []
    for number in (1, 2):
        with page.expect_download() as download:
            page.get_by_role("row").filter(has_text=f"Version {number}").get_by_role(
                "link", name="Download JSON"
            ).click()
        versions.append(json.loads(download.value.path().read_text()))
    assert versions[0] == EXAMPLES[0].document
    assert versions[1]["root"]["steps"][4]["when"]["of"][1]["right"] == 0.9


def test_design_a_flow_run_it_live_approve_its_escalation_and_audit_it(tmp_path, open_page):
    server = Server(tmp_path / "data").start()
    try:
        journey(server, open_page(server, None, re.search(r"/join/\S+", server.output)[0]))
    finally:
        server.kill()


def journey(server, page):
    page.get_by_label("User name").fill("first-admin")
    page.get_by_label("Password", exact=True).fill("plums under glass")
    page.get_by_label("Password again").fill("plums under glass")
    page.get_by_role("button", name="Create the account").click()
    publish_version_two(page)

    inbox = page.context.new_page()
    inbox.goto("/inbox/")
    expect(inbox.get_by_text("Nothing is waiting for you")).to_be_visible()
    page.goto("/")
    page.get_by_role("link", name="Start a run").click()
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_role("alert")).to_have_text("This cannot be empty.")
    page.get_by_label("What does the customer ask?").fill(REQUEST)
    page.get_by_role("button", name="Start the run").click()

    def step(label):
        return page.get_by_role("group", name=label, exact=True)

    expect(step("Search the help articles")).to_have_attribute("data-status", "ok")
    expect(step("Check the answer")).to_have_attribute("data-status", "waiting")
    step("Search the help articles").click()
    expect(page.locator("#run-step")).to_contain_text(
        re.compile(f"Input.*{re.escape(REQUEST)}.*Output.*billing.md", re.S)
    )

    # With no model, a person is the judge and the agent. The socket drops in between.
    inbox.get_by_role("link", name="Does this answer the request?").click()
    inbox.get_by_role("button", name="No", exact=True).click()
    expect(inbox.get_by_role("status")).to_contain_text("Answered")
    expect(step("Investigate")).to_have_attribute("data-status", "waiting")
    server.crash_and_restart()
    inbox.goto("/inbox/")
    inbox.get_by_role("link", name=re.compile("^The help article did not")).click()
    inbox.get_by_label("Answer for the customer").fill("Perhaps.")
    inbox.get_by_role("button", name="Send the answer").click()
    expect(step("Check it again")).to_have_attribute("data-status", "waiting")
    page.reload()
    expect(step("Investigate")).to_have_attribute("data-status", "ok")

    inbox.goto("/inbox/")
    elsewhere = page.context.new_page()
    elsewhere.goto(page.get_by_role("link", name="Open the case").first.get_attribute("href"))
    elsewhere.get_by_role("button", name="Uncertain").click()
    inbox.get_by_role("link", name=f"No confident answer to: {REQUEST}").click()
    expect(inbox.locator(".why")).to_contain_text(
        "check answered is “uncertain”, which is not “yes”"
    )
    inbox.get_by_label("Answer for the customer").fill("Only by card, sorry.")
    inbox.get_by_label("Reason").fill("We take no fruit.")
    inbox.get_by_role("button", name="Approve").click()
    expect(page.locator("#run-status")).to_have_text("Complete")

    page.goto("/runs/")
    page.get_by_role("searchbox").fill("card sorry")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("q=card"))
    page.get_by_role("link", name=REQUEST).click()
    expect(page.locator(".crumbs")).to_contain_text("version 2")
    expect(step("Answer as reviewed")).to_have_attribute("data-status", "ok")
    expect(step("Answer at once")).not_to_have_attribute("data-status", "ok")
    timeline = page.locator("#timeline")
    expect(timeline).to_contain_text("first-admin, in the judge's place, answered “no”")
    decision = timeline.get_by_role("listitem").filter(has_text="We take no fruit.")
    expect(decision).to_contain_text(
        re.compile("first-admin approved it, with 1 change.*Only by card", re.S)
    )
    expect(decision.locator("time")).to_be_visible()

    page.get_by_role("slider").fill("3")
    expect(step("Answer as reviewed")).not_to_have_attribute("data-status", "ok")
    expect(page.locator("#run-moment")).to_contain_text("Search the help articles")
