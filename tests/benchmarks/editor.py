"""The editor with 300 steps in Chromium: what it fetches, how soon it opens, how soon edits show.

An opening is timed with an empty cache, from the start of navigation to the frame that has the
cards in view and all 300 in the minimap. An edit is timed from its input event to the end of the
frame that shows it.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.editor.driver import Editor
from tests.editor.large import MOST_JAVASCRIPT_KB, STEPS, gzipped_javascript_kb, large_workflow
from tests.support.server import Server, seed

OPENINGS = 5
EDITS = 20
OPENING_TARGET_MS = 1500
EDIT_TARGET_MS = 100

STOPWATCH = """
window.painted = (isShown) => new Promise((resolve) => {
  const afterFrame = new MessageChannel();
  afterFrame.port1.onmessage = () => resolve(performance.now());
  const look = () => (isShown() ? afterFrame.port2.postMessage(0) : requestAnimationFrame(look));
  requestAnimationFrame(look);
});
const count = (selector) => document.querySelectorAll(selector).length;
window.opened = painted(() => count("[data-card]") && count(".react-flow__minimap-node") > STEPS);
window.timeNext = (type) => {
  const picture = () => {
    const card = document.querySelector("[data-card][aria-current=true]");
    const dragged = document.querySelector(".flow-dragged")?.style.top;
    return [card?.ariaLabel, card?.dataset.pointer, dragged].join();
  };
  const before = picture();
  window.took = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The edit never showed.")), 10000);
    const begin = async (event) => {
      if (["Alt", "Control"].includes(event.key)) return;
      removeEventListener(type, begin, true);
      resolve((await painted(() => picture() !== before)) - event.timeStamp);
    };
    addEventListener(type, begin, true);
  });
};
""".replace("STEPS", str(STEPS))


def open_editor(browser, server, slug):
    context = browser.new_context(base_url=server.url, viewport={"width": 1400, "height": 900})
    session = server.people["builder"]["session"]
    context.add_cookies([{"name": "sessionid", "value": session, "url": server.url}])
    page = context.new_page()
    page.add_init_script(STOPWATCH)
    page.goto(f"/workflows/{slug}/edit/")
    return page, page.evaluate("opened")


def timed(page, event, act, *arguments):
    page.evaluate("(type) => timeNext(type)", event)
    act(*arguments)
    took = page.evaluate("took")
    page.wait_for_timeout(100)
    return took


def time_edits(editor):
    page, press = editor.page, editor.page.keyboard.press
    editor.select("Twice 1")
    editor.control("Name").click()
    times = {"typing": [timed(page, "keydown", press, "x") for _ in range(EDITS)]}
    press("Escape")
    for name, keys in [
        ("adding, deleting", ["Control+d", "Delete"]),
        ("moving by key", ["Alt+ArrowUp", "Alt+ArrowDown"]),
    ]:
        times[name] = [timed(page, "keydown", press, key) for key in keys * (EDITS // 2)]
    box = page.locator("[data-card][aria-current=true]").bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + 60, box["y"] + 10, steps=3)
    path = [(box["x"] + 60, box["y"] - 8 * step) for step in range(EDITS)]
    times["dragging"] = [timed(page, "pointermove", page.mouse.move, *point) for point in path]
    times["dragging"].append(timed(page, "pointerup", page.mouse.up))
    return times


def report(name, times, target):
    verdict = "met" if max(times) < target else "MISSED"
    figures = f"median {statistics.median(times):4.0f} ms, slowest {max(times):4.0f} ms"
    print(f"{name:36} {figures}   under {target} ms: {verdict}")


def measure(browser, server):
    api = server.api()
    slug, openings = api.publish(large_workflow()), []
    for _ in range(OPENINGS):
        page, took = open_editor(browser, server, slug)
        openings.append(took)
        size = gzipped_javascript_kb(page)
        page.context.close()
    print(f"JavaScript to open the editor: {size:.0f} KB gzipped, of {MOST_JAVASCRIPT_KB} allowed")
    report(f"opening {STEPS} steps", openings, OPENING_TARGET_MS)
    for running in (False, True):
        editor = Editor(open_editor(browser, server, api.publish(large_workflow()))[0])
        if running:
            editor.run_test("Running")
        for name, times in time_edits(editor).items():
            report(name + ", during a run" * running, times, EDIT_TARGET_MS)
        if running:
            expect(editor.panel).to_contain_text("Running")
        editor.page.context.close()


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch, "data")
        server = Server(folder, seed(folder)).start()
        try:
            path = shutil.which("chromium") or shutil.which("chromium-browser")
            flags = ["--disable-background-networking", "--disable-gpu", "--disable-quic"]
            measure(playwright.chromium.launch(executable_path=path, args=flags), server)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
