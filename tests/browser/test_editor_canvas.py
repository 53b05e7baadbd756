"""Arranging steps on the canvas."""

import json
import re

from playwright.sync_api import expect

from agentrun_web.examples import EXAMPLES
from tests.editor.driver import NUMBERS, Editor
from tests.editor.large import MOST_JAVASCRIPT_KB, STEPS, gzipped_javascript_kb, large_workflow
from tests.support.build import chain, each, flow, put

SUPPORT = next(example.document for example in EXAMPLES if example.slug == "support")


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
    expect(editor.page.locator(".changes del")).to_have_text(
        ["check answered is “yes” and confidence is at least 0.8", "0.8"]
    )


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


def test_typing_among_300_steps_redraws_one_card_and_little_is_fetched(open_page, server, api):
    editor = Editor.open(open_page, server, api.publish(large_workflow()))
    expect(editor.page.locator(".react-flow__minimap-node")).to_have_count(STEPS + 2)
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
    editor.select("Pause 59")
    expect(editor.button("Add a step after Pause 59")).to_be_in_viewport()
