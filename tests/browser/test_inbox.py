"""Working through cases, and the forms that are made from schemas."""

import pytest
from playwright.sync_api import expect

from tests.support.build import call, flow, review
from tests.support.pdf import pdf_of

LINE = {
    "type": "object",
    "properties": {"what": {"type": "string"}, "amount": {"type": "number"}},
    "required": ["what", "amount"],
}
ORDER = {
    "type": "object",
    "properties": {
        "code": {"type": "string"},
        "urgent": {"type": "boolean"},
        "note": {"type": "string"},
        "lines": {"type": "array", "items": LINE, "minItems": 1},
        "scan": {"format": "file"},
    },
    "required": ["code", "urgent", "lines", "scan"],
}


def case_page(open_page, server, run, **options):
    return open_page(
        server, "reviewer", f"/inbox/{server.api().open_reviews(run)[0]['id']}/", **options
    )


def test_cases_are_cleared_from_the_keyboard(open_page, server, api):
    slug = api.publish(flow(review("ask") | {"summary": "Case {n}"}))
    runs = [api.start(slug, {"n": n}) for n in range(3)]
    page = open_page(server, "reviewer", f"/inbox/?workflow={slug}")

    def press(key, then):
        page.wait_for_load_state()
        page.keyboard.press(key)
        expect(page.get_by_role("heading", level=1)).to_have_text(then)

    page.keyboard.press("j")
    press("Enter", "Case 0")
    press("n", "Case 1")
    press("a", "Case 2")
    press("r", "Case 2")
    page.keyboard.type("Not an expense.")
    press("Enter", "Case 0")
    press("a", "Inbox")
    assert [api.finished(run)["status"] for run in runs] == ["complete", "complete", "rejected"]
    assert api.events(runs[2], "review.decided")[0]["detail"]["reason"] == "Not an expense."


def test_a_run_form_gives_each_field_its_type_and_keeps_what_was_typed_after_a_mistake(
    open_page, server, api
):
    slug = api.publish(flow(review("ask"), input_schema=ORDER))
    page = open_page(server, "builder", f"/workflows/{slug}/run/")
    page.get_by_label("Code").fill("007")
    page.get_by_label("No", exact=True).check()
    page.get_by_label("Scan").set_input_files(
        {"name": "scan.pdf", "mimeType": "application/pdf", "buffer": pdf_of("Scan")}
    )
    for _ in range(2):
        page.get_by_role("button", name="Add an item").click()
    page.get_by_role("button", name="Remove this item").nth(1).click()
    for row, (what, amount) in enumerate([("Paper", "1,250"), ("Ink", "12345678901234567890")]):
        page.get_by_label("What").nth(row).fill(what)
        page.get_by_label("Amount").nth(row).fill(amount)
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_role("alert")).to_contain_text("Write it like 1250.50")
    page.get_by_label("Amount").first.fill("1250.50")
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("#run-status")).to_have_text("Waiting")
    given = api.all(f"/runs?workflow={slug}")[0]["input"]
    lines = [{"what": "Paper", "amount": 1250.5}, {"what": "Ink", "amount": 12345678901234567890}]
    assert given | {"scan": given["scan"]["name"]} == {
        "code": "007",
        "urgent": False,
        "lines": lines,
        "scan": "scan.pdf",
    }


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object"},
        {
            "type": "object",
            "properties": {"data": {"type": "object", "properties": {"more": {"type": "string"}}}},
        },
    ],
)
def test_approving_untouched_fields_changes_nothing(open_page, server, api, schema):
    data = {
        "text": "\n two\r\nlines\0 <b>",
        "digits": "007",
        "empty": "",
        "none": None,
        "numbers": [1e-7, 0.1, 10**30, -0.0, 1e300],
        "rows": [{"a.b": True, "": []}, {}, None, "", [[]]],
    }
    run = api.start(
        api.publish(flow(review("ask", editable=["data"]), input_schema=schema)), {"data": data}
    )
    case_page(open_page, server, run).get_by_role("button", name="Approve").click()
    assert api.finished(run)["output"] == {"data": data}
    assert api.events(run, "review.decided")[0]["detail"]["edits"] == {}


def test_a_choice_is_made_by_a_button_on_a_phone(open_page, server, api):
    step = review("ask", form="Choice", **{"as": "verdict"})
    document = flow(
        step, schemas={"Choice": {"enum": ["clear", "refuse"]}}, output="verdict.answer"
    )
    run = api.start(
        api.publish(document), {"name": "x" * 300, "rows": [dict.fromkeys("abcdefg", "some words")]}
    )
    page = case_page(open_page, server, run, viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    expect(page.get_by_role("button", name="Refuse")).to_be_in_viewport()
    page.get_by_role("button", name="Refuse").click()
    assert api.finished(run)["output"] == "refuse"


@pytest.mark.parametrize(
    ("button", "status", "sends"),
    [
        ("It happened", "complete", 1),
        ("Send it again", "complete", 2),
        ("Stop the run", "rejected", 1),
    ],
)
def test_an_unknown_outcome_offers_three_ways(open_page, server, api, bank, button, status, sends):
    pay = bank.connect(api, button.replace(" ", "_"))
    bank.answer(pay, 503)
    run = api.start(api.publish(flow(call("pay", pay, {"amount": 5}))))
    page = case_page(open_page, server, run)
    page.get_by_label("Reason").fill("I looked.")
    page.get_by_role("button", name=button).click()
    assert (api.finished(run)["status"], len(bank.received[pay])) == (status, sends)


def test_long_values_are_shown_whole_and_no_word_is_split(open_page, server, api):
    values = {
        "words": " ".join(f"<b>{n}</b>" for n in range(9000)),
        "lines": "".join(f"line {n} & more\n" for n in range(4000)),
        "unbroken": "é" * 40_001,
        "rows": [{"n": n, "name": f"row {n}"} for n in range(600)],
        "items": [f"item {n}" for n in range(1, 502)],
    }
    run = api.start(api.publish(flow(review("ask", show=list(values)))), values)
    page = case_page(open_page, server, run)
    blocks = page.locator("main .text:not(td *, li *)").all_text_contents()
    for name, start, end in (("words", "<b>", "</b> "), ("lines", "line ", "\n")):
        own = [block for block in blocks if block.startswith(start)]
        assert "".join(own) == values[name] and own[0].endswith(end) and len(own) > 2
    assert "".join(block for block in blocks if block.startswith("é")) == values["unbroken"]
    names = page.locator(".value-table td:last-child").all_text_contents()
    assert names == [row["name"] for row in values["rows"]]
    last = page.locator("ol[start='501'] > li")
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport()
    expect(last).to_have_text("item 501")
