"""A small workflow that takes an invoice, and shorthands for the ways into it."""

import itertools

from tests.support.build import call, flow, put

INVOICE = {
    "type": "object",
    "properties": {
        "supplier": {"type": "string"},
        "number": {"type": "string", "title": "Invoice number"},
        "amount": {"type": "number", "minimum": -1000},
        "due": {"type": "string", "format": "date"},
        "urgent": {"type": "boolean"},
    },
    "required": ["supplier", "number", "amount"],
}
ACME = {"supplier": "Acme", "number": "007", "amount": 12.5}
_tools = itertools.count(1)


def invoice_flow(*steps, schema=INVOICE):
    receipt = put("receipt", {"number": "{number}", "paid": "{amount}"})
    return flow(*steps, receipt, output="receipt", input_schema=schema)


def paying(api, bank, *steps_before, **tool_settings):
    """The slug of a workflow that pays through the bank, and the name of its tool."""
    tool = bank.connect(api, f"pay{next(_tools)}", **tool_settings)
    return api.publish(invoice_flow(*steps_before, call("pay", tool, {"number": "{number}"}))), tool


def make_unique(api, slug, pattern="{supplier} {number}"):
    api.ok("PUT", f"/workflows/{slug}/reference", {"pattern": pattern, "unique": True})


def sheet_of(*numbers):
    return "supplier,number,amount\n" + "".join(f"Acme,{number},5\n" for number in numbers)


def upload(api, slug, content, wait=0, headers=None, **options):
    address = f"/workflows/{slug}/batches?wait={wait}"
    return api.post(address, files={"file": ("in.csv", content)}, data=options, headers=headers)


def runs_of(api, slug):
    return api.all(f"/runs?workflow={slug}")
