"""Filling steps in, and trying them out."""

import json

from playwright.sync_api import expect

from agentrun_web.language.json_schema import document_schema
from tests.editor.driver import NUMBERS, Editor
from tests.support.build import call, each, flow, put, review


def test_text_with_chips_is_edited_like_any_text(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(flow(put("name", "Ann"), put("text", ""))))
    keyboard = editor.page.keyboard
    editor.card("text").click()
    editor.type("Value", 'Dear "{name}",')
    keyboard.press("Enter")
    keyboard.type("<b>")
    keyboard.press("{")
    keyboard.press("Escape")
    keyboard.type("a b}")
    assert editor.saved()["root"]["steps"][1]["value"] == 'Dear "{name}",\n<b>{a b}'
    for key in ["Control+a", "Control+x", "Control+v"] + ["Backspace"] * 11:
        keyboard.press(key)
    expect(editor.control("Value").locator(".ed-chip")).to_have_text("name")
    keyboard.press("Backspace")
    assert editor.saved()["root"]["steps"][1]["value"] == 'Dear "'


def test_a_route_a_pick_a_score_and_a_signal_are_built_and_pinned(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(flow(put("names", ["Ann", "Bo"]))))
    editor.add("Let the judge choose a way", "Triage", after="names")
    editor.control("Instructions").fill("Is it urgent?")
    editor.add_values("Information", "names")
    editor.button("Set up When unsure").click()
    editor.option("Take", "second")
    editor.rename("Branch 2", "urgent")
    editor.button("Pin a result").click()
    editor.control("Confidence in branch, in percent").fill("40")
    editor.add("Wait", inside="Triage")
    editor.add("Pick one", inside="Triage")
    editor.pick("List", "names")
    editor.control("Instructions").fill("Who should take it?")
    editor.button("Pin a result").click()
    editor.control("Items in the list").fill("2")
    editor.option("Answer to pick", "Item 2")
    editor.add("Ask the judge")
    editor.add_values("Information", "picked.item")
    editor.control("Question").fill("How well do they fit?")
    editor.option("Answered with", "A score")
    editor.button("Pin a result").click()
    editor.option("Answer to answer", "2: Good")
    editor.add("Wait", "Hear back")
    editor.type("Signal", "{picked.item}")
    editor.button("Pin a result").click()
    editor.add("Finish here")
    editor.type("Result", "{picked.item} scores {verdict.answer}")
    editor.run_test("Completed: done")
    expect(editor.panel).to_contain_text("Bo scores 2")
    expect(editor.card("Wait")).to_have_attribute("data-status", "idle")


def test_a_formula_and_a_single_step_are_tried_on_sample_values(open_page, server, api):
    slug = api.publish(flow(put("rate", 0.1), review("Never reached"), input_schema=NUMBERS))
    editor = Editor.open(open_page, server, slug)
    editor.open_test()
    for number, text in enumerate(["0.1", "0.2"], 1):
        editor.button("Add an item", editor.panel).click()
        editor.control(f"numbers {number}", editor.panel).fill(text)
    editor.add("Calculate")  # at the start, as nothing is selected
    editor.page.keyboard.press("Escape")
    editor.page.keyboard.press("Alt+ArrowDown")
    editor.control("Formula").press("{")
    expect(editor.page.get_by_role("option", name="rate", exact=True)).to_contain_text("0.1")
    editor.choose("rate")
    editor.page.keyboard.type(" + SUM(numbers")
    expect(editor.field("Formula")).to_contain_text("is missing")
    editor.page.keyboard.type(")")
    expect(editor.field("Formula").locator("output")).to_have_text("On the test’s values: 0.4")
    expect(editor.control("Formula").locator(".ed-chip")).to_have_text(["rate"])

    editor.button("Test this step").click()
    editor.expect_test("Completed")
    expect(editor.panel.get_by_role("group", name="Result of the test")).to_contain_text("total0.4")
    expect(editor.card("Calculate")).to_have_attribute("data-status", "ok")
    expect(editor.card("rate")).to_have_attribute("data-status", "idle")


def test_a_past_result_is_pinned_inside_a_loop(open_page, server, api, bank):
    bank.connect(api, "charge")
    charging = each("numbers", call("Charge", "charge", {"amount": "{item}"}, as_="receipt"))
    slug = api.publish(flow(charging, output="results", input_schema=NUMBERS))
    api.start(slug, {"numbers": [77]})
    editor = Editor.open(open_page, server, slug)
    editor.select("Charge")
    editor.button("From a past run").click()
    editor.choose("77")
    editor.open_test()
    editor.button("Add an item", editor.panel).click()
    expect(editor.saving).to_have_text("Saved")
    editor.page.reload()
    expect(editor.card("Charge")).to_contain_text("Pinned")
    editor.run_test("Completed")
    expect(editor.panel.get_by_role("group", name="Result of the test")).to_contain_text("amount77")
    assert bank.args("charge") == [{"amount": 77}]


def test_the_confidence_gate_works_as_inserted(open_page, server, api):
    editor = Editor.open(
        open_page, server, api.publish(flow(put("reply", "Hello"), output="reply"))
    )
    editor.button("Add a step after reply").click()
    editor.choose("Confidence gate")
    editor.choose("reply")
    expect(editor.card("Ask a person")).to_be_attached()
    expect(editor.problems()).to_have_text("No problems")
    editor.publish(2)

    def run(first, second):
        said = [{"answers": {"good": {"type": "noul", "noul": one}}} for one in (first, second)]
        judge = dict(zip(["Check the reply", "Check again"], said, strict=True))
        fixtures = {"judge": judge, "gen": {"Try once more": {"submission": "Better"}}}
        ended = api.start(editor.slug, fixtures=fixtures)
        return ended["status"], ended["output"]

    assert run(0.95, 0) == ("complete", "Hello")
    assert run(0.01, 0.95) == ("complete", "Better")
    assert run(0.6, 0.6) == ("waiting", None)


def test_a_child_workflow_says_when_it_has_a_newer_version(open_page, server, api):
    child = api.publish(flow(put("word", "old"), output="word") | {"name": "Greeting"})
    editor = Editor.begin(open_page, server, "Parent")
    editor.add("Run Greeting")
    editor.rename("Save as", "said")
    editor.publish(1)
    api.ok(
        "POST",
        f"/workflows/{child}/versions",
        {"document": flow(put("word", "new"), output="word")},
    )
    assert api.start(editor.slug)["output"] == {"said": "old"}
    editor.page.reload()
    expect(editor.card("Greeting")).to_have_attribute("data-problem", "warning")
    editor.card("Greeting").click()
    editor.button("Update to version 2").click()
    expect(editor.inspector).to_contain_text("A copy of version 2")
    editor.publish(2)
    assert api.start(editor.slug)["output"] == {"said": "new"}

    editor.inspector.get_by_text("The input and result of this copy").click()
    editor.add_field("tone", within=editor.field("Input fields"))
    editor.type("tone", "warm")
    editor.pick("Result", "tone")
    editor.publish(3)
    assert api.start(editor.slug)["output"] == {"said": "warm"}


def test_code_and_json_fetch_their_editor_on_demand(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(flow(put("a", 1))))
    fetched = (
        "() => performance.getEntriesByType('resource').some((one) => /codemirror/.test(one.name))"
    )
    assert not editor.page.evaluate(fetched)

    def type_over(within, text):
        within.locator(".cm-content").press("Control+a")
        editor.page.keyboard.insert_text(text)

    editor.add("Run JavaScript")
    type_over(editor.inspector, "(state) => 6 * 7")
    assert editor.saved()["root"]["steps"][0]["code"] == "(state) => 6 * 7"
    assert editor.page.evaluate(fetched)

    editor.button("Show as JSON").click()
    dialog = editor.page.get_by_role("dialog")
    type_over(dialog, "{")
    expect(editor.page.get_by_role("alert")).to_contain_text("Not applied yet")
    type_over(dialog, json.dumps(flow(put("typed", 1))))
    editor.button("Done").click()
    assert editor.labels() == ["typed"]


def test_every_kind_in_the_palette_has_a_control_for_each_of_its_fields(open_page, server):
    editor = Editor.begin(open_page, server, "Everything")
    definitions = document_schema()["$defs"]
    by_title = {one.get("title"): one for one in definitions.values()}
    editor.button("Add a step at the start").click()
    offered = editor.page.get_by_role("option").evaluate_all(
        "all => all.map((one) => one.ariaLabel)"
    )
    editor.page.keyboard.press("Escape")
    kinds = [title for title in offered if title in by_title]
    assert len(kinds) == 22

    for title in kinds:
        editor.add(title)
        shown = editor.inspector.locator("[data-at]").evaluate_all(
            """(fields, controls) => fields
                .filter((field) => field.querySelector(controls))
                .map((field) => field.dataset.at.split("/")[4])""",
            "input, textarea, select, button, .ed-code, p + p",
        )
        wanted = {
            name
            for name, field in by_title[title]["properties"].items()
            if field.get("x-role") != "ignored"
            and "const" not in field
            and field.get("$ref") != "#/$defs/Node"
        }
        assert wanted - set(shown) <= {"failedAs"}, title
