import base64
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from standardwebhooks import Webhook

from tests.support.build import flow
from tests.support.invoices import ACME, INVOICE, invoice_flow, runs_of

SECRET = "whsec_" + base64.b64encode(b"a made-up key for these tests").decode()
BODY = json.dumps(ACME)
sender = httpx2.Client(trust_env=False, timeout=60)


def webhook(api, document=None, **settings):
    slug = api.publish(document or invoice_flow())
    return api.ok("POST", f"/workflows/{slug}/webhooks", {"name": "Shop", **settings})


def deliveries(api, hook):
    return api.all(f"/webhooks/{hook['id']}/deliveries")


def input_of(api, reply):
    assert reply.status_code == 202, reply.text
    return api.ok("GET", f"/runs/{reply.json()['run']}")["input"]


def test_the_mapping_fills_the_input_with_the_types_of_its_schema(api):
    mapping = {"supplier": "Shop {shop-id}", "number": "{lines.0.id}", "urgent": "yes"}
    hook = webhook(api, mapping=mapping)
    payload = {"shop-id": 4, "lines": [{"id": 7}], "amount": "12.50", "due": None, "more": 1}
    assert input_of(api, sender.post(hook["url"], json=payload)) == {
        "supplier": "Shop 4",
        "number": "7",
        "amount": 12.5,
        "urgent": True,
    }


def test_a_form_with_a_file_or_a_bare_file_becomes_a_file_of_the_run(api):
    schema = INVOICE | {"properties": INVOICE["properties"] | {"scan": {"format": "file"}}}
    hook = webhook(api, invoice_flow(schema=schema), mapping={"scan": "{files.0}"})
    form = {"data": ACME, "files": {"attachment-1": ("scan.txt", b"Total 12.50")}}
    reply = sender.post(hook["url"], **form)
    scan = input_of(api, reply)["scan"]
    assert api.get(f"/runs/{reply.json()['run']}/files/{scan['file']}").content == b"Total 12.50"
    assert sender.post(hook["url"], **form).json()["status"] == "repeated"  # with a new boundary
    borrowed = sender.post(hook["url"], json=ACME | {"files": [scan]})
    assert borrowed.json()["issues"][0]["code"] == "FILE_UNKNOWN"

    fixed = {"supplier": "Scanner", "number": "{file.name}", "amount": "0", "scan": "{file}"}
    hook = webhook(api, invoice_flow(schema=schema), mapping=fixed)
    headers = {"Content-Type": "application/pdf", "Content-Disposition": "inline; filename=a.pdf"}
    given = input_of(api, sender.post(hook["url"], content=b"%PDF-1.4", headers=headers))
    assert (given["number"], given["scan"]["type"]) == ("a.pdf", "application/pdf")


def test_redeliveries_start_no_second_run_even_at_once_or_after_an_edit(server, api):
    hook = webhook(api)

    def deliver(attempt):
        headers = {"X-GitHub-Delivery": "one"}
        return sender.post(hook["url"], json=ACME | {"attempt": attempt}, headers=headers)

    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(deliver, range(8)))
    server.api("author").ok("PUT", f"/webhooks/{hook['id']}", {"name": "Taken over"})
    replies.append(deliver(9))
    assert sorted(reply.status_code for reply in replies) == [200] * 8 + [202]
    [run] = runs_of(api, hook["workflow"])
    assert {reply.json()["run"] for reply in replies} == {run["id"]}


@pytest.mark.parametrize(
    ("settings", "statuses"),
    [
        ({}, [202, 200, 202]),
        ({"idPath": "number"}, [202, 200, 200]),
        ({"allowsRepeats": True}, [202, 202, 202]),
    ],
)
def test_without_a_header_the_content_or_a_chosen_value_tells_them_apart(api, settings, statuses):
    hook = webhook(api, **settings)
    payloads = [ACME, dict(reversed(ACME.items())), ACME | {"amount": 1}]
    assert [sender.post(hook["url"], json=one).status_code for one in payloads] == statuses


def standard(body, age_s=0):
    at = datetime.now(UTC) - timedelta(seconds=age_s)
    signature, stamp = Webhook(SECRET).sign("m1", at, body), str(int(at.timestamp()))
    return {
        "webhook-id": "m1",
        "webhook-timestamp": stamp,
        "webhook-signature": f"v1,x {signature}",
    }


def stripe(body, age_s=0):
    stamp = int(time.time()) - age_s
    signature = hmac.digest(SECRET.encode(), f"{stamp}.{body}".encode(), "sha256").hex()
    return {"Stripe-Signature": f"t={stamp},v1={signature}"}


def github(body):
    signature = hmac.digest(SECRET.encode(), body.encode(), "sha256").hex()
    return {"X-Sig": f"sha256={signature}", "X-GitHub-Delivery": str(time.time_ns())}


@pytest.mark.parametrize(
    ("signing", "sign"), [("standard", standard), ("stripe", stripe), ("hmac", github)]
)
def test_only_a_fresh_signature_of_that_body_is_accepted(server, api, signing, sign):
    hook = webhook(api, signing=signing, secret=SECRET, signatureHeader="X-Sig")
    wrong = [{}, sign(BODY + " ")] + ([] if sign is github else [sign(BODY, age_s=600)])
    for headers in wrong:
        assert sender.post(hook["url"], content=BODY, headers=headers).status_code == 401
    assert runs_of(api, hook["workflow"]) == []
    for status in (202, 200):
        assert sender.post(hook["url"], content=BODY, headers=sign(BODY)).status_code == status
    reasons = [one["problem"] for one in reversed(deliveries(api, hook))]
    assert "is missing" in reasons[0] and "does not match" in reasons[1]
    assert not server.holds(SECRET.encode())
    assert not server.holds(hook["url"].rpartition("/")[2].encode())


def test_each_refusal_is_listed_with_its_reason(api):
    hook = webhook(api, mapping={"number": "{invoice.id}"})
    bodies = ['{"broken', BODY, json.dumps(ACME | {"invoice": {"id": 1}, "amount": "lots"})]
    assert [sender.post(hook["url"], content=one).status_code for one in bodies] == [422] * 3
    api.ok("PUT", f"/webhooks/{hook['id']}", {"name": "Shop", "on": False})
    assert sender.post(hook["url"], json=ACME).status_code == 409
    reasons = [one["problem"] for one in reversed(deliveries(api, hook))]
    assert reasons[0].startswith("The body cannot be read: not valid JSON at line 1")
    assert reasons[1:] == [
        "number: The payload has no {invoice.id}.",
        'amount: "lots" is not a number.',
        "This webhook is switched off.",
    ]
    assert runs_of(api, hook["workflow"]) == []


def test_a_delivery_can_be_the_signal_that_a_run_waits_for(api):
    wait = {"node": "wait", "label": "paid", "key": "paid-{id}", "timeout_s": 600, "as": "paid"}
    document = flow(wait, output="paid")
    hook = webhook(api, document, signalKey="paid-{data.id}", mapping={"sum": "{data.total}"})
    first, second = (api.start(hook["workflow"], {"id": 7}) for _ in range(2))
    for status in (202, 200):
        reply = sender.post(hook["url"], json={"data": {"id": 7, "total": 5}})
        assert (reply.status_code, reply.json()["run"]) == (status, first["id"])
    assert api.finished(first)["output"] == {"received": True, "value": {"sum": 5}}
    assert api.settled(second)["status"] == "waiting"


def test_the_address_is_for_authors_and_stops_when_renewed_or_removed(server, api):
    hook, auditor = webhook(api), server.api("auditor")
    assert auditor.ok("GET", f"/webhooks/{hook['id']}")["url"] is None
    assert auditor.post(f"/webhooks/{hook['id']}/renew").status_code == 403
    renewed = api.ok("POST", f"/webhooks/{hook['id']}/renew")
    assert sender.get(renewed["url"]).status_code == 405
    assert [sender.post(one["url"], json=ACME).status_code for one in (hook, renewed)] == [404, 202]
    assert api.delete(f"/webhooks/{hook['id']}").status_code == 204
    assert sender.post(renewed["url"], json=ACME).status_code == 404
