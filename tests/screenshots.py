"""Fills a new installation with made-up cases and photographs its pages.

`python -m tests.screenshots` renews the pictures in docs/; given a folder, it takes all pages.
"""

import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.examples import Office, add_queue, invoice_fields, start_invoice
from tests.support.models import Chat, Judge, answers, calls, verdict
from tests.support.server import Server, seed
from tests.support.shared import REPOSITORY

IN_THE_DOCS = ("editor", "case", "run")


@contextmanager
def busy_server():
    """The server, and the address of each of its pages by name."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        Chat() as chat,
        Judge() as judge,
        Office() as office,
    ):
        folder = Path(scratch, "data")
        server = Server(folder, seed(folder), chat.environment | judge.environment).start()
        try:
            yield server, fill(server, chat, judge, office)
        finally:
            server.stop()


def fill(server, chat, judge, office):
    api = server.api()
    office.install(api)
    add_queue(server, "operations", "reviewer", "reviewer2", allows_bulk=True)
    for request in ("How do I reset my password?", "Where can I download my invoices?"):
        api.start("support", {"request": request})
    judge.will(_spread("uncertain", 0.55, 0.3, 0.15, 0.55), _spread("yes", 0.62, 0.75, 0.05, 0.2))
    finding = {"answer": "Look in the bin, where deleted files stay for 30 days."}
    chat.will(calls(("search_help", {"query": "missing files after update"})), answers(finding))
    waiting = api.start("support", {"request": "My files vanished after the update."})
    invoices = []
    for number, total in enumerate((4900, 7200, 310.5), 2041):
        invoice = invoice_fields(
            total, f"INV-{number}", due="2026-12-20" if total > 5000 else "2999-01-31"
        )
        chat.will(answers(invoice))
        invoices.append(start_invoice(api, invoice))
    server.api("reviewer").decide(api.open_reviews(invoices[2])[0], reason="Matches the order.")
    directors = [{"name": "Alex Sample", "born": "1970-05-02"}]
    customer = api.start(
        "customer-check",
        {"customer": "C-310", "company": "Example Trading Ltd", "directors": directors},
    )

    def case(run):
        return f"/inbox/{api.open_reviews(run)[0]['id']}/"

    paid = f"/runs/{api.finished(invoices[2])['id']}/"
    return {
        "home": "/",
        "inbox": "/inbox/",
        "case": case(waiting),
        "case-invoice": case(invoices[1]),
        "case-choice": case(customer),
        "dashboard": "/inbox/dashboard/",
        "workflows": "/workflows/",
        "workflow": "/workflows/support/",
        "editor": "/workflows/support/edit/",
        "run-form": "/workflows/customer-check/run/",
        "runs": "/runs/",
        "run": f"/runs/{waiting['id']}/?node=/root/steps/2",
        "run-paid": f"{paid}?tab=durations&node=/root/steps/0",
        "case-file": f"{paid}case-file/",
        "audit": "/audit/",
        "people": "/people/",
        "account": "/account/",
        "models": "/settings/",
        "tools": "/settings/tools/",
        "tool": "/settings/tools/2/",
        "articles": "/settings/connections/1/",
        "queues": "/settings/queues/",
        "channel": "/settings/channels/new/email/",
        "budgets": "/settings/budgets/",
    }


def _spread(choice, confidence, *chances):
    probabilities = dict(zip(("yes", "no", "uncertain"), chances, strict=True))
    return verdict(
        answered={
            "type": "choice",
            "choice": choice,
            "confidence": confidence,
            "probabilities": probabilities,
        }
    )


def main(folder, names=()):
    folder.mkdir(exist_ok=True)
    with busy_server() as (server, pages), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in names or pages:
            page_name, _, manner = name.partition(":")
            size = (
                {"width": 390, "height": 800}
                if manner == "phone"
                else {"width": 1360, "height": 860}
            )
            context = browser.new_context(
                viewport=size, color_scheme="dark" if manner == "dark" else "light"
            )
            context.add_cookies(
                [
                    {
                        "name": "sessionid",
                        "value": server.people["admin"]["session"],
                        "url": server.url,
                    }
                ]
            )
            page = context.new_page()
            assert page.goto(server.url + pages[page_name]).ok, server.output
            page.wait_for_timeout(700)
            page.screenshot(
                path=folder / f"{name.replace(':', '-')}.png", full_page=names != IN_THE_DOCS
            )
            context.close()


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]), sys.argv[2:])
    else:
        main(REPOSITORY / "docs" / "pictures", IN_THE_DOCS)
