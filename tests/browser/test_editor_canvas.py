"""Arranging steps on the canvas, and filling them in."""

import json
import re

from playwright.sync_api import expect

from agentrun_web.examples import EXAMPLES
from agentrun_web.language.json_schema import document_schema
from tests.editor.driver import Editor
from tests.editor.large import MOST_JAVASCRIPT_KB, STEPS, gzipped_javascript_kb, large_workflow
from tests.support.build import call, chain, each, flow, put, review

SUPPORT = next(example.document for example in EXAMPLES if example.slug == "support")
NUMBERS = {
    "type": "object",
    "properties": {"numbers": {"type": "array", "items": {"type": "number"}}},
}
NUMBERS["required"] = ["numbers"]


def branch(label, then):
    when = {"predicate": "compare", "left": 1, "op": "<", "right": 2}
    return {"node": "if", "label": label, "when": when, "then": then}


def pointer(editor, label):
    return editor.card(label).get_attribute("data-pointer")


def test_a_mistake_is_marked_mended_and_published_as_version_two(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(SUPPORT))
    editor.card("Is it good enough?").click()
    editor.type("Compared with", "90%", editor.row(1))
    expect(editor.card("Is it good enough?")).to_contain_text("confidence is at least 90%")
    editor.button("Add a step after Take the best passage").click()
    editor.choose("Use a tool")
    expect(editor.card("Use a tool")).to_have_attribute("data-problem", "error")
    expect(editor.saving).to_have_text("Saved")

    editor.card("Start").click()
    editor.button("Publish…").click()
    dialog = editor.page.get_by_role("dialog")
    expect(dialog).to_contain_text("Mend these problems first")
    expect(editor.button("Publish", dialog)).to_be_disabled()
    dialog.get_by_role("list", name="Problems").get_by_role("button").first.click()
    expect(editor.field("Tool")).to_have_attribute("data-severity", "error")
    expect(editor.control("Tool")).to_be_focused()
    editor.option("Tool", "search_help")
    editor.type("query", "{answer}")
    expect(editor.problems()).to_have_text("No problems")
    editor.publish(2, "Be surer")

    editor.page.get_by_role("link", name="Versions").click()
    downloads = []
    for number in (1, 2):
        row = editor.page.get_by_role("row").filter(has_text=f"Version {number}")
        with editor.page.expect_download() as download:
            row.get_by_role("link", name="Download JSON").click()
        downloads.append(json.loads(download.value.path().read_text()))
    assert downloads[0] == SUPPORT
    assert downloads[1]["root"]["steps"][4]["when"]["of"][1]["right"] == 0.9
    expect(row).to_contain_text(re.compile("Be surer.*builder", re.DOTALL))

    row.get_by_role("link", name="Compare").click()
    after = editor.page.get_by_role("region", name="After")
    expect(after.locator("[data-status=added]")).to_have_attribute("aria-label", "Search help")
    expect(after.locator("[data-status=changed]")).to_have_attribute(
        "aria-label", "Is it good enough?"
    )
    expect(editor.page.locator(".changes del")).to_have_text(["0.8"])


def test_steps_are_dragged_into_and_out_of_a_branch(open_page, server, api):
    slug = api.publish(flow(put("a", 1), branch("Gate", put("b", 2)), put("c", 3)))
    editor = Editor.open(open_page, server, slug)

    def drag(label, slot):
        editor.card(label).hover()
        editor.page.mouse.down()
        box = editor.button(slot).bounding_box()
        editor.page.mouse.move(box["x"] + 20, box["y"] + 12, steps=4)
        expect(editor.button(slot)).to_have_attribute("data-target", "true")
        editor.page.mouse.up()

    editor.card("a").click()
    editor.card("c").click(modifiers=["Shift"])
    drag("c", "Add a step in Gate: No")
    assert editor.saved()["root"]["steps"][0]["else"] == chain(put("a", 1), put("c", 3))
    drag("b", "Add a step at the start")
    expect(editor.card("b")).to_have_attribute("data-pointer", "/root/steps/0")
    editor.button("Fold").click()
    expect(editor.card("Gate")).to_contain_text("2 steps")
    expect(editor.card("a")).to_have_count(0)
    editor.select("c")
    expect(editor.page.get_by_role("img", name="Minimap")).to_be_visible()


def test_all_of_it_works_from_the_keyboard(open_page, server, api):
    original = flow(put("a", 1), put("b", 2), put("c", 3))
    editor = Editor.open(open_page, server, api.publish(original))
    keyboard = editor.page.keyboard

    def press(*keys, then):
        for key in keys:
            keyboard.press(key)
        expect(editor.card(then)).to_be_focused()

    press("Escape", then="Start")
    press("ArrowDown", "Shift+ArrowDown", then="b")
    keyboard.press("w")
    keyboard.type("repeat")
    press("Enter", then="Repeat")
    assert pointer(editor, "b") == "/root/steps/0/body/steps/1"
    press("End", "ArrowUp", "Alt+ArrowUp", then="c")
    expect(editor.card("c")).to_have_attribute("data-pointer", "/root/steps/0/body/steps/2")
    press("Control+d", then="c 2")
    keyboard.press("n")
    keyboard.type("Ask finance")
    press("Escape", then="c 2")
    expect(editor.card("c 2")).to_contain_text("Ask finance")
    press("Control+x", then="c")
    press("Home", "Control+v", then="c 2")
    press("ArrowDown", " ", then="Repeat")
    assert editor.labels() == ["c 2", "Repeat"]
    keyboard.press("Control+f")
    keyboard.type("finance")
    press("Enter", then="c 2")
    press("Delete", then="Repeat")
    edited = editor.saved()

    for _ in range(7):
        keyboard.press("Control+z")
    assert editor.saved() == original
    for _ in range(7):
        keyboard.press("Control+Shift+z")
    assert editor.saved() == edited


def test_renaming_copying_and_deleting_keep_references_sound(open_page, server, api):
    double = {"node": "compute", "label": "Double", "as": "double"}
    double["formula"] = {"op": "multiply", "args": ["{item}", 2]}
    loop = each("numbers", double, put("line", "twice is {double}"), resultPath="line")
    slug = api.publish(
        flow(loop, put("first", "{results.0}"), output="first", input_schema=NUMBERS)
    )
    editor = Editor.open(open_page, server, slug)
    editor.select("Double")
    editor.control("Name").fill('Say "twice" {it\'s}')
    editor.rename("Save as", "doubled value")
    editor.select("each")
    editor.rename("Save as", "lines")
    editor.button("Copy").click()
    editor.publish(2)
    assert api.start(slug, {"numbers": [4]})["output"] == "twice is 8"

    other = api.publish(flow(put("doubled_value", 0), output="doubled_value", input_schema=NUMBERS))
    editor.page.goto(f"/workflows/{other}/edit/")
    editor.select("doubled_value")
    editor.page.keyboard.press("Control+v")
    editor.select("Result")
    editor.pick("Result", "lines")
    editor.publish(2)
    assert api.start(other, {"numbers": [5]})["output"] == ["twice is 10"]

    editor.page.goto(f"/workflows/{slug}/edit/")
    editor.select("each")
    editor.page.keyboard.press("Delete")
    expect(editor.card("first")).to_have_attribute("data-problem", re.compile("error|warning"))
    expect(editor.field("Value")).to_contain_text(re.compile('"lines'))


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


def test_code_and_json_fetch_their_editor_on_demand(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(flow(put("a", 1))))
    fetched = (
        "() => performance.getEntriesByType('resource').some((one) => /codemirror/.test(one.name))"
    )
    assert not editor.page.evaluate(fetched)
    editor.add("Run JavaScript")
    editor.inspector.locator(".cm-content").fill("(state) => 6 * 7")
    assert editor.saved()["root"]["steps"][0]["code"] == "(state) => 6 * 7"
    assert editor.page.evaluate(fetched)

    editor.button("Show as JSON").click()
    text = editor.page.get_by_role("dialog").locator(".cm-content")
    text.fill("{")
    expect(editor.page.get_by_role("alert")).to_contain_text("Not applied yet")
    text.fill(json.dumps(flow(put("typed", 1))))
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


def test_typing_among_300_steps_redraws_one_card_and_little_is_fetched(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(large_workflow()))
    expect(editor.page.locator("[data-card]")).to_have_count(STEPS + 2)
    assert 0 < gzipped_javascript_kb(editor.page) < MOST_JAVASCRIPT_KB
    editor.card("a0").click()
    expect(editor.problems()).to_be_visible()
    editor.page.evaluate(
        """() => {
            window.redrawn = new Set();
            const all = {subtree: true, attributes: true, childList: true, characterData: true};
            for (const node of document.querySelectorAll(".react-flow__node")) {
                new MutationObserver(() => redrawn.add(node)).observe(node, all);
            }
        }"""
    )
    editor.control("Name").press_sequentially("The ")
    expect(editor.problems()).to_be_visible()
    assert editor.page.evaluate("redrawn.size") == 1
