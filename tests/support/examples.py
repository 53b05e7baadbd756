"""The examples on a real server, with stand-ins for their tools and models."""

from agentrun_web.examples import EXAMPLES
from tests.support.pdf import pdf_of
from tests.support.settings import SettingsPages
from tests.support.stand_in import Reply, StandIn

EXAMPLE = {example.slug: example for example in EXAMPLES}


def case_of(slug, name):
    return next(case for case in EXAMPLE[slug].cases if case["name"] == name)


def add_queue(server, name, *members, **rules):
    """`members` are names; `rules` are the form's tick boxes."""
    pages = SettingsPages(server)
    form = pages.get("queues/new/").text
    ids = [
        form.partition(f"\n {member}</label>")[0].rpartition('value="')[2].partition('"')[0]
        for member in members
    ]
    pages.save("queues/new/", name=name, members=ids, **dict.fromkeys(rules, "on"))


class Office(StandIn):
    """The systems behind the invoice and customer examples. An order's total is in its number."""

    def respond(self, request):
        args = request.json
        match request.path:
            case "/find_purchase_order" if args["number"].startswith("PO-"):
                return {"total": float(args["number"][3:]), "cost_centre": "operations"}
            case "/pay_invoice":
                return {"reference": f"P-{len(self.sent('pay_invoice'))}"}
            case "/screen_person":
                hit = {"name": args["name"], "list": "A made-up watch list", "detail": "Born 1970"}
                return {"hits": [hit] if "Sample" in args["name"] else []}
            case "/request_documents":
                return {"sent": True}
        return Reply({"error": "unknown"}, 404)

    def sent(self, tool):
        return [request.json for request in self.requests if request.path == f"/{tool}"]

    def install(self, api):
        for name in ("find_purchase_order", "screen_person", "pay_invoice", "request_documents"):
            api.add_tool(name, f"{self.url}/{name}", read_only=name.startswith(("find", "screen")))
        for slug in ("invoice", "customer-check"):
            api.publish(EXAMPLE[slug].document, slug)


def invoice_fields(total, number="INV-2041", **fields):
    lines = [
        {"description": "Paper", "amount": round(total - 100.1, 2)},
        {"description": "Delivery", "amount": 100.1},
    ]
    invoice = {"supplier": "Example Paper Ltd", "number": number, "purchase_order": f"PO-{total}"}
    return invoice | {"due": "2999-01-31", "lines": lines, "total": total} | fields


def upload(api, name, content):
    return api.ok("POST", "/files", files={"file": (name, content)})


def start_invoice(api, invoice):
    lines = [f"{line['description']}: {line['amount']}" for line in invoice["lines"]]
    heading = [
        invoice["supplier"],
        f"Invoice {invoice['number']}",
        f"Order {invoice['purchase_order']}",
    ]
    content = pdf_of(*heading, *lines, f"Total: {invoice['total']}", f"Due: {invoice['due']}")
    return api.start("invoice", {"document": upload(api, f"{invoice['number']}.pdf", content)})
