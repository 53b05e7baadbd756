"""The examples, built from an empty canvas with no JSON and no JavaScript, tested and published."""

import pytest
from playwright.sync_api import expect

from agentrun_web.examples import EXAMPLES
from tests.editor.driver import Editor
from tests.support.bank import Bank

CASES = {example.slug: example.cases for example in EXAMPLES}
TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def fields(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.fixture(scope="module")
def tools(server):
    passages = {"type": "array", "items": fields(title=TEXT, source=TEXT, text=TEXT)}
    with Bank() as bank:
        for name, reads, args, result in [
            ("search_web", True, fields(query=TEXT), fields(passages=passages)),
            (
                "find_purchase_order",
                True,
                fields(number=TEXT),
                fields(total=NUMBER, cost_centre=TEXT),
            ),
            (
                "pay_invoice",
                False,
                fields(supplier=TEXT, number=TEXT, amount=NUMBER),
                fields(reference=TEXT),
            ),
        ]:
            bank.connect(
                server.api(), name, read_only=reads, args_schema=args, result_schema=result
            )
        yield bank


def behaves_as(example, api, slug):
    """The example's own cases script each step by its label, and so fit the one built here."""
    for case in CASES[example]:
        run = api.start(slug, case["input"], fixtures=case["fixtures"])
        expected = case["expect"] | {
            "status": case["expect"]["status"].replace("escalated", "waiting")
        }
        assert {key: run[key] for key in expected} == expected, (case["name"], run["error"])


def save_as(editor, name):
    editor.rename("Save as", name)


def pin(editor, label):
    editor.select(label)
    editor.button("Pin a result").click()
    return editor.inspector.get_by_role("group", name="Pin", exact=True)


def try_again(editor):
    editor.inspector.get_by_text("More options").click()
    editor.button("Set up Try again").click()


def finish(editor, name, outcome, **where):
    editor.add("Finish here", name, **where)
    editor.control("Outcome").fill(outcome)


def good_enough(editor, name):
    editor.add("If", name)
    editor.pick("Value", "check.answered")
    editor.option("Compared with", "yes")
    editor.button("Add a row").click()
    editor.pick("Value", "check$answers.confidence.answered", editor.row(1))
    expect(editor.card(name)).to_contain_text("confidence is at least 80%")


def test_support(open_page, server, api):
    editor = Editor.begin(open_page, server, "My support")
    editor.card("Start").click()
    editor.add_field("request")
    editor.button("Add a step at the start").click()
    editor.choose("Use a tool")
    editor.option("Tool", "search_help")
    editor.control("Name").fill("Search the help articles")
    editor.type("query", "{request}")
    editor.button("Remove score").click()
    save_as(editor, "search")
    editor.add("Calculate", "Take the best passage")
    editor.type(
        "Formula", 'DEFAULT({search.passages.0.text}, "No help article matches this request.")'
    )
    save_as(editor, "answer")
    editor.add("Ask the judge", "Check the answer")
    editor.add_values("Information", "request", "answer")
    editor.control("Question").fill("Does this answer the request?")
    editor.option("Answered with", "One of several")
    editor.rename("Name of the answer", "answered")
    editor.button("Add a choice").click()
    for number, choice in enumerate(["yes", "no", "uncertain"], 1):
        editor.rename(f"Choice {number}", choice)
    save_as(editor, "check")
    editor.button("Copy").click()
    good_enough(editor, "Is it good enough?")
    finish(editor, "Answer at once", "answered", inside="Is it good enough?")

    editor.add("Ask an agent", "Investigate", inside="Is it good enough?")
    editor.control("Instructions").fill("Look for a better answer, and write it for the customer.")
    editor.add_values("Information", "request", "search.passages")
    editor.add_field("answer")
    save_as(editor, "finding")
    editor.add("Set a value", "Take the agent's answer")
    editor.type("Value", "{finding.answer}")
    save_as(editor, "answer")
    editor.add("Paste", "Check it again")
    save_as(editor, "check")
    good_enough(editor, "Is it good enough now?")
    finish(editor, "Answer after investigating", "investigated", inside="Is it good enough now?")
    editor.add("Ask a person", inside="Is it good enough now?")
    editor.type("Summary", "No confident answer to: {request}")
    editor.add_values("May change", "answer")
    finish(editor, "Answer as reviewed", "reviewed")
    editor.select("Result")
    editor.pick("Result", "answer")
    expect(editor.problems()).to_have_text("No problems")

    editor.control("Confidence in answered, in percent", pin(editor, "Check the answer")).fill("93")
    editor.open_test()
    editor.control("request", editor.panel).fill("How do I reset my password?")
    editor.run_test("Completed: answered")
    expect(editor.panel.get_by_role("group", name="Result of the test")).to_contain_text("password")
    expect(editor.card("Answer at once")).to_have_attribute("data-status", "ok")
    expect(editor.card("Investigate")).to_have_attribute("data-status", "idle")
    editor.publish(1)
    behaves_as("support", api, editor.slug)


def build_research_part(editor):
    editor.select("Start")
    editor.add_field("question")
    editor.add("At the same time", "Search both sources")
    for tool, name, result in [
        ("search_help", "Search our own articles", "own"),
        ("search_web", "Search the web", "web"),
    ]:
        editor.add(f"Use {tool}", name, inside="Search both sources")
        editor.type("query", "{question}")
        if tool == "search_help":
            editor.button("Remove score").click()
        try_again(editor)
        save_as(editor, result)
    editor.add("Calculate", "Put the findings together", after="Search both sources")
    editor.type("Formula", "FLATTEN([{own.passages}, {web.passages}])")
    save_as(editor, "evidence")
    editor.select("Result")
    editor.pick("Result", "evidence")
    editor.option("Type of Output fields", "List")
    editor.option("Type of each item of Output fields", "Group of fields")
    for name in ("title", "source", "text"):
        editor.add_field(name)
    editor.publish(1)


def test_research(open_page, server, api, tools):
    build_research_part(Editor.begin(open_page, server, "One part"))
    editor = Editor.begin(open_page, server, "My research")
    editor.select("Start")
    editor.add_field("question")
    editor.add_field("constraints")
    editor.button("More about constraints").click()
    editor.inspector.get_by_label("May be left out").check()
    editor.add("Make a decision", "Split the question")
    editor.control("Instructions").fill("Split the question into at most five parts.")
    editor.add_values("Information", "question", "constraints")
    editor.add_field("parts", "List")
    save_as(editor, "plan")
    editor.add("For each", "Research each part")
    editor.pick("List", "plan.parts")
    save_as(editor, "by_part")
    editor.add("Run One part", inside="Research each part")
    editor.type("question", "{item}")
    editor.add("Calculate", "Pool the evidence", after="Research each part")
    editor.type("Formula", "UNIQUE(FLATTEN({by_part}))")
    save_as(editor, "pooled")
    editor.add("Keep the items that fit", "Keep what is relevant")
    editor.pick("List", "pooled")
    editor.type("Describe each item", "{item.title}")
    editor.add_values("Information", "question")
    editor.control("Question", editor.field("Questions")).fill("Does this passage help?")
    editor.rename("Name of the answer", "relevant")
    editor.control("At least").fill("60%")
    save_as(editor, "sifted")
    editor.add("Ask a person", "Too little evidence")
    editor.type("Summary", "Little evidence was found for: {question}")
    editor.button("Add a condition", editor.field("Only when")).click()
    editor.button("Use formulas").click()
    editor.type("Value", "COUNT({sifted.items})")
    editor.option("Test", "is under")
    editor.type("Compared with", "2")
    editor.add("Write a report", "Write the report")
    editor.control("Instructions").fill("Answer the question from the evidence alone.")
    editor.add_values("Information", "question", "sifted.items")
    editor.add("Set a value", "Return it with its evidence")
    editor.option("Kind of Value", "Group of fields")
    editor.add_values("Value", "report", "sifted.items")
    editor.rename("Name of items", "evidence")
    save_as(editor, "findings")
    editor.select("Result")
    editor.pick("Result", "findings")
    expect(editor.problems()).to_have_text("No problems")

    pinned = pin(editor, "Split the question")
    editor.button("Add an item", pinned).click()
    editor.control("parts 1", pinned).fill("How long are deleted files kept?")
    for search, source in [("Search our own articles", "files.md"), ("Search the web", "a.test")]:
        pinned = pin(editor, search)
        editor.button("Add an item", pinned).click()
        for name, text in [("title", "Retention"), ("source", source), ("text", "30 days.")]:
            editor.control(name, pinned).fill(text)
    editor.button("Add an item", pin(editor, "Keep what is relevant")).click()
    report = "Deleted files are kept for 30 days, here and elsewhere."
    editor.control("Report", pin(editor, "Write the report")).fill(report)
    editor.open_test()
    editor.control("question", editor.panel).fill("Do we keep deleted files long enough?")
    editor.run_test("Completed")
    result = editor.panel.get_by_role("group", name="Result of the test")
    expect(result).to_contain_text(report)
    expect(result).to_contain_text("a.test")
    assert not tools.received
    editor.publish(1)
    behaves_as("research", api, editor.slug)


def compare(editor, index, left, test, right):
    row = editor.row(index)
    editor.button("Use formulas", row).click()
    editor.type("Value", left, row)
    editor.option("Test", test, row)
    editor.type("Compared with", right, row)


def test_invoice(open_page, server, api, tools):
    editor = Editor.begin(open_page, server, "My invoices")
    editor.select("Start")
    editor.add_field("document", "File")
    editor.add("Extract fields", "Read the invoice")
    editor.control("Instructions").fill("Copy these fields exactly as they are printed.")
    editor.add_values("Information", "document")
    editor.button("From a sample…").click()
    sample = "Supplier: Ash Ltd\nNumber: INV-1\nPurchase order: PO-7\nDue: 2027-01-31\nTotal: 12.50"
    editor.control("Sample", editor.page).fill(sample)
    editor.button("Use these fields").click()
    editor.add_field("lines", "List")
    editor.option("Type of each item of lines", "Group of fields")
    line = editor.inspector.get_by_role("group", name="Fields of each item of lines")
    editor.add_field("description", within=line)
    editor.add_field("amount", "Number", line)
    save_as(editor, "invoice")

    editor.add("Use find_purchase_order", "Look up the order")
    editor.type("number", "{invoice.purchase_order}")
    save_as(editor, "order")
    editor.button("Wrap in a loop or condition").click()
    editor.choose("Handle a failure")
    editor.control("Name").fill("Find the purchase order")
    editor.add("Ask a person", "Ask a clerk for the order", inside="Find the purchase order")
    editor.type("Summary", "Order {invoice.purchase_order} was not found.")
    editor.type("Queue", "clerks")
    editor.button("Add fields", editor.field("Form")).click()
    editor.button("Same as…").click()
    editor.choose("find_purchase_order")
    save_as(editor, "clerk")
    editor.add("Set a value", "Take the clerk's order")
    editor.type("Value", "{clerk.answer}")
    save_as(editor, "order")

    editor.add("If", "Is it over 5,000?", after="Find the purchase order")
    editor.pick("Value", "invoice.total")
    editor.option("Test", "is over")
    editor.type("Compared with", "5000")
    for name, count in [("Two must approve", "2"), ("One must approve", "1")]:
        editor.add("Set a value", name, inside="Is it over 5,000?")
        editor.option("Kind of Value", "Number")
        editor.control("Value").fill(count)
        save_as(editor, "approvers")
    editor.add("Calculate", "Count the days past due", after="Is it over 5,000?")
    editor.type("Formula", "MAX(0, DAYS_BETWEEN({invoice.due}, NOW()))")
    save_as(editor, "days_overdue")

    editor.add("Ask a person", "Approve the invoice")
    editor.type("Summary", "Pay {invoice.total} to {invoice.supplier}?")
    editor.type("Queue", "{order.cost_centre}")
    editor.add_values("May change", "invoice.lines", "invoice.total")
    editor.inspector.get_by_text("More review options").click()
    for title, path in [("Approvals", "approvers"), ("Priority", "days_overdue")]:
        editor.button(f"Use a value for {title}").click()
        editor.choose(path)
    editor.button("Add a condition", editor.field("Edits must meet")).click()
    editor.button("Add a row").click()
    editor.button("Add a group").click()
    compare(editor, 0, "{invoice.total}", "is", "ROUND(SUM(EACH({invoice.lines}, item.amount)), 2)")
    compare(editor, 1, "ABS({invoice.total} - {order.total})", "is at most", "{order.total} * 2%")
    compare(editor, 2, "{invoice.total}", "is at most", "5000")
    compare(editor, 3, "{approvers}", "is", "2")
    editor.add("Use pay_invoice", "Pay the invoice")
    editor.type("supplier", "{invoice.supplier}")
    editor.type("number", "{invoice.number}")
    editor.button("Use a value for amount").click()
    editor.choose("invoice.total")
    try_again(editor)
    save_as(editor, "receipt")
    finish(editor, "Paid", "paid")
    editor.select("Result")
    editor.pick("Result", "receipt")
    expect(editor.problems()).to_have_text("No problems")

    pinned = pin(editor, "Read the invoice")
    editor.button("Add an item", pinned).click()
    typed = {"supplier": "Ash Ltd", "number": "INV-1", "purchase_order": "PO-7", "total": "12.5"}
    for name, text in (
        typed | {"due": "2027-01-31", "description": "Ink", "amount": "12.5"}
    ).items():
        editor.control(name, pinned).fill(text)
    pinned = pin(editor, "Look up the order")
    editor.control("total", pinned).fill("12.5")
    editor.control("cost_centre", pinned).fill("operations")
    pin(editor, "Approve the invoice")
    editor.open_test()
    upload = {"name": "invoice.txt", "mimeType": "text/plain", "buffer": b"Ash Ltd, 12.50"}
    editor.control("document", editor.panel).set_input_files(upload)
    expect(editor.panel).to_contain_text("Using invoice.txt")
    editor.run_test("Needs a result")
    needed = editor.panel.get_by_role("region", name="A result is needed")
    expect(needed.get_by_role("definition")).to_have_text(["Ash Ltd", "INV-1", "12.5"])
    editor.control("reference", needed).fill("P-1")
    editor.button("Pin it and test again").click()
    editor.expect_test("Completed: paid")
    assert not tools.received
    editor.publish(1)
    assert "P-1" not in api.get(f"/workflows/{editor.slug}/versions/1").text
    behaves_as("invoice", api, editor.slug)
