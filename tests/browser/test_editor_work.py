"""Work is never lost, and never changed by being opened."""

import time

from playwright.sync_api import expect

from tests.editor.driver import Editor
from tests.support.build import flow, put, review

ODD = """{"v":2,"name":"Odd","future":{"10":1,"9":[1.0,12345678901234567890123]},
"schemas":{"Any":{}},"output":{"schemaId":"Any"},"root":{"node":"chain","steps":[
{"node":"teleport","label":"Beam","to":{"b":1,"2":-98765432109876543210}},
{"node":"set","label":"Keep","value":9007199254740993,"as":"kept","colour":"</script>"}]}}"""


def rename(editor, label, name):
    editor.card(label).click()
    editor.control("Name").fill(name)


def label_in(document):
    return document["root"]["steps"][0]["label"]


def shelved_labels(editor):
    history = editor.page.context.new_page()
    history.goto(f"/workflows/{editor.slug}/history/")
    links = history.get_by_role("table", name="Drafts put aside").get_by_text("Download JSON")
    addresses = links.evaluate_all("links => links.map((link) => link.href)")
    return [label_in(history.request.get(address).json()) for address in addresses]


def test_two_people_see_a_conflict_and_neither_loses_work(open_page, server, api):
    slug = api.publish(flow(put("a", 1)))
    first, second = (Editor.open(open_page, server, slug, user) for user in ("builder", "author"))
    rename(first, "a", "First")
    assert label_in(first.saved()) == "First"
    rename(second, "a", "Second")
    expect(second.page.get_by_role("alert")).to_contain_text("builder has changed this draft")
    assert label_in(first.saved()) == "First"

    second.button("Keep mine").click()
    assert label_in(second.saved()) == "Second"
    rename(first, "First", "Third")
    expect(first.page.get_by_role("alert")).to_contain_text("author has changed this draft")
    first.control("Name").fill("Typed during the conflict")
    first.button("Take theirs").click()
    expect(first.card("Second")).to_be_visible()
    assert label_in(first.saved()) == "Second"
    assert {"First", "Third", "Typed during the conflict"} <= set(shelved_labels(first))


def test_an_idle_tab_never_writes(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(flow(put("a", 1), review("b"))))
    saves = []
    editor.page.on("request", lambda sent: sent.url.endswith("/draft") and saves.append(sent))
    editor.page.clock.install()
    for label in ("a", "b", "Start", "Result"):
        editor.card(label).click()
    editor.open_test()
    editor.page.clock.run_for(60_000)
    editor.page.reload()
    expect(editor.problems()).to_be_visible()
    assert not saves


def test_an_edit_made_offline_returns_after_a_reload(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(flow(put("a", 1))))
    editor.page.context.set_offline(True)
    rename(editor, "a", "Offline")
    expect(editor.saving).to_contain_text("Offline")
    editor.page.context.set_offline(False)
    assert label_in(editor.saved()) == "Offline"

    # This time the page is left before any save gets through.
    editor.page.route("**/draft", lambda route: route.abort())
    editor.control("Name").fill("Only in the browser")
    editor.page.goto("/healthz")
    editor.page.unroute("**/draft")
    editor.page.go_back()
    expect(editor.card("Only in the browser")).to_be_visible()
    assert label_in(editor.saved()) == "Only in the browser"


def test_a_save_whose_reply_is_lost_is_no_conflict(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(flow(put("a", 1))))
    editor.page.route("**/draft", lambda route: (route.fetch(), route.abort()), times=1)
    rename(editor, "a", "One")
    expect(editor.saving).to_contain_text("Offline")
    editor.control("Name").fill("Two")
    assert label_in(editor.saved()) == "Two"


def test_a_failed_load_saves_no_empty_draft(open_page, server, api):
    document = flow(put("a", 1))
    slug = api.publish(document)
    page = open_page(server, "builder", "/healthz")
    for broken in ("**/vendor.js", "**/editor/workflows/**"):
        page.route(broken, lambda route: route.abort())
        page.goto(f"/workflows/{slug}/edit/")
        page.keyboard.press("Control+s")
        page.unroute(broken)
    page.reload()
    assert Editor(page).saved() == document


def test_unknown_kinds_fields_and_long_integers_survive_and_block_publishing(open_page, server):
    page = open_page(server, "builder", "/workflows/new/")
    upload = {"name": "odd.json", "mimeType": "application/json", "buffer": ODD.encode()}
    page.get_by_label("Workflow file").set_input_files(upload)
    page.get_by_role("button", name="Import").click()
    editor = Editor(page)
    for label in ("Beam", "Keep"):
        expect(editor.card(label)).to_have_attribute("data-problem", "error")
    rename(editor, "Keep", "Kept")
    expect(editor.control("Value")).to_have_value("9007199254740993")
    assert "".join(editor.saved_text().split()) == "".join(ODD.split()).replace("Keep", "Kept")
    editor.button("Publish…").click()
    expect(editor.button("Publish")).to_be_disabled()


def test_a_second_person_approves_with_the_comparison_before_them(open_page, server, api):
    slug = api.publish(flow(put("limit", 100), output="limit"))
    admin = open_page(server, "admin", f"/workflows/{slug}/history/")
    admin.get_by_label("A second person approves each new version").check()
    admin.get_by_role("button", name="Save", exact=True).click()
    expect(admin.get_by_text("New versions need a second person.")).to_be_visible()
    inbox = open_page(server, "reviewer", "/inbox/")
    editor = Editor.open(open_page, server, slug)
    editor.card("limit").click()
    editor.control("Value").fill("5000")
    editor.button("Publish…").click()
    editor.page.get_by_role("dialog").get_by_label("Note").fill("Raise the limit")
    editor.button("Ask for approval").click()
    expect(editor.news).to_contain_text("second person")
    assert api.start(slug)["output"] == 100

    inbox.get_by_role("region", name="Versions to approve").get_by_role("link").click()
    expect(inbox.locator(".changes ins")).to_have_text("5000")
    expect(inbox.locator("[data-status=changed]")).to_have_count(2)
    inbox.get_by_role("button", name="Approve and publish").click()
    expect(inbox.get_by_text("published as version 2")).to_be_visible()
    assert api.start(slug)["output"] == 5000


def test_progress_is_fetched_while_the_socket_cannot_open(open_page, server, api):
    slug = api.publish(flow(put("a", 1), review("Check"), put("b", 2)))
    page = open_page(server, "builder", "/healthz")
    # The socket is sent to an address that refuses it, as a proxy without upgrades would.
    page.add_init_script(
        """window.WebSocket = class extends WebSocket {
            constructor(url) { super(url.replace("/runs/", "/no/")) }
        }"""
    )
    page.goto(f"/workflows/{slug}/edit/")
    editor = Editor(page)
    editor.run_test("Waiting for a person")
    expect(editor.panel).to_contain_text("a proxy may be blocking WebSockets")
    run = {"id": editor.panel.get_by_text("Full record").get_attribute("href").split("/")[2]}

    watcher = page.context.new_page()
    watcher.goto(f"/runs/{run['id']}/")
    step = watcher.locator('[data-card][data-pointer="/root/steps/1"]')
    expect(step).to_have_attribute("data-status", "waiting")
    expect(watcher.locator('path[data-reaches="/root/steps/2"]')).not_to_have_attribute(
        "data-taken", "true"
    )
    api.decide(api.open_reviews(run)[0])
    editor.expect_test("Completed")
    expect(watcher.locator('path[data-reaches="/root/steps/2"]')).to_have_attribute(
        "data-taken", "true"
    )
    watcher.evaluate("document.dispatchEvent(new CustomEvent('run-seek', {detail: {seq: 2}}))")
    expect(step).to_have_attribute("data-status", "idle")


def test_a_dropped_socket_misses_and_repeats_no_event(open_page, server, api):
    run = api.start(api.publish(flow(review("Check"), put("b", 2))))
    page = open_page(server, "builder", "/healthz")
    page.add_init_script(
        """window.seqs = [];
        document.addEventListener("run-events", (e) => seqs.push(...e.detail.map((x) => x.seq)));
        window.WebSocket = class extends WebSocket {
            constructor(url) { super(url); if (url.includes("/runs/")) window.socket = this }
        }"""
    )
    page.goto(f"/runs/{run['id']}/")
    expect(page.locator("[data-card][aria-label=Check]")).to_have_attribute(
        "data-status", "waiting"
    )
    page.evaluate("socket.close()")
    api.decide(api.open_reviews(run)[0])
    expect(page.locator("[data-card][aria-label=Result]")).to_have_attribute("data-status", "ok")
    assert page.evaluate("seqs") == [event["seq"] for event in api.events(run)]


def test_a_timeout_set_in_the_editor_acts_once_though_the_server_was_down(open_page, start_server):
    server = start_server()
    editor = Editor.open(open_page, server, server.api().publish(flow(review("Check"))))
    editor.card("Check").click()
    editor.inspector.get_by_text("More review options").click()
    editor.control("Due in").fill("0.05")
    editor.option("Unit of Due in", "minutes")
    editor.option("When overdue", "Reject")
    editor.publish(2)
    assert editor.saved()["root"]["steps"][0]["review"] == {"due_s": 3, "on_timeout": "reject"}

    run = server.api().start(editor.slug)
    server.kill()
    time.sleep(3)
    api = server.start().api()
    assert api.finished(run)["status"] == "rejected"
    [decided] = api.events(run, "review.decided")
    late = api.post(
        f"/reviews/{decided['detail']['review']}/decision", json={"decision": "approve"}
    )
    assert late.status_code == 409
