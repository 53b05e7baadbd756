import csv
import io

from openpyxl import load_workbook

from tests.support.build import call, review
from tests.support.invoices import invoice_flow, make_unique, paying, runs_of, sheet_of, upload
from tests.support.server import eventually


def counts(api, batch, wait=60):
    counted = api.ok("GET", f"/batches/{batch['id']}?wait={wait}")["counts"]
    return {status: count for status, count in counted.items() if count}


def results(api, batch):
    text = api.get(f"/batches/{batch['id']}/results").content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_each_row_runs_and_its_result_stands_beside_its_columns(api):
    slug = api.publish(invoice_flow())
    reply = upload(api, slug, "Supplier;Number;Amount;Memo\nA;007;-1,5;=1+1\n\nB;@8;2;x\n", 60)
    assert reply.status_code == 201
    batch = reply.json()
    assert [api.ok("GET", f"/runs/{run}")["input"] for run in batch["runs"]] == [
        {"supplier": "A", "number": "007", "amount": -1.5},
        {"supplier": "B", "number": "@8", "amount": 2},
    ]
    first, second = results(api, batch)
    assert list(first.values()) == [
        *("A", "007", "-1,5", "'=1+1"),
        *(batch["runs"][0], "complete", "", "", "007", "-1.5"),
    ]
    assert second["Result: number"] == "'@8"
    content = api.get(f"/batches/{batch['id']}/results?format=xlsx").content
    row = load_workbook(io.BytesIO(content)).active[2]
    assert [(one.value, one.data_type) for one in (row[1], row[3], row[9])] == [
        ("007", "s"),
        ("=1+1", "s"),
        (-1.5, "n"),
    ]


def test_one_bad_row_starts_nothing_and_every_problem_is_placed(api):
    slug = api.publish(invoice_flow())
    reply = upload(api, slug, sheet_of(1, 2) + "A,3,lots\nA,4,-5000\n")
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith('Row 4, column "amount"')
    assert [(one["row"], one["column"]) for one in reply.json()["issues"]] == [
        (4, "amount"),
        (5, "amount"),
    ]
    assert runs_of(api, slug) == []


def test_columns_can_be_named_and_a_repeated_key_gives_the_same_batch(api):
    slug, key = api.publish(invoice_flow()), {"Idempotency-Key": "january"}
    content, columns = "supplier,Nr,amount\nA,1,5\n", '{"number": "Nr"}'
    first, again = (upload(api, slug, content, headers=key, columns=columns) for _ in range(2))
    assert first.json()["runs"] == again.json()["runs"] == [runs_of(api, slug)[0]["id"]]
    assert upload(api, slug, sheet_of(2), headers=key).status_code == 422


def test_a_large_batch_holds_up_no_other_run_and_can_be_cancelled(api, bank):
    slug, tool = paying(api, bank, at_once=40)
    bank.hold(tool)
    batch = upload(api, slug, sheet_of(*range(400))).json()
    eventually(lambda: len(bank.args(tool)) == 32)
    # The other run reaches the very tool that the batch is waiting for.
    other = api.start(slug, {"supplier": "B", "number": "other", "amount": 1}, wait=0)
    eventually(lambda: {"number": "other"} in bank.args(tool))
    assert counts(api, batch, wait=0) == {"running": 32, "queued": 368}
    api.ok("POST", f"/runs/{batch['runs'][-1]}/cancel")
    assert api.finished({"id": batch["runs"][-1]})["status"] == "cancelled"
    assert api.ok("POST", f"/batches/{batch['id']}/cancel") == {"count": 399}
    bank.release(tool)
    assert counts(api, batch) == {"cancelled": 400}
    assert api.finished(other)["status"] == "complete"
    assert len(bank.args(tool)) == 33
    assert api.post(f"/batches/{batch['id']}/cancel").status_code == 409


def test_rows_that_wait_for_review_make_room_and_are_withdrawn_by_a_cancel(api):
    slug = api.publish(invoice_flow(review("look")))
    batch = upload(api, slug, sheet_of(*range(40))).json()
    assert counts(api, batch) == {"waiting": 40}
    api.ok("POST", f"/batches/{batch['id']}/cancel")
    assert api.all(f"/reviews?status=open&workflow={slug}") == []
    assert counts(api, batch) == {"cancelled": 40}


def test_only_the_failed_rows_are_retried(api, bank):
    slug, tool = paying(api, bank)
    make_unique(api, slug)
    bank.answer(tool, 400)
    batch = upload(api, slug, sheet_of(1, 2, 3)).json()
    assert counts(api, batch) == {"failed": 1, "complete": 2}
    [failed] = [row for row in results(api, batch) if row["Run problem"]]
    assert api.ok("POST", f"/batches/{batch['id']}/retry") == {"count": 1}
    assert counts(api, batch) == {"complete": 3}
    assert bank.args(tool)[3:] == [{"number": failed["number"]}]
    assert [row["Result: number"] for row in results(api, batch)] == ["1", "2", "3"]


def test_erasing_a_run_erases_its_row(server, api):
    content = "supplier,number,amount,memo\nA,1,5,erase-this-memo\nA,2,5,keep\n"
    batch = upload(api, api.publish(invoice_flow()), content, 60).json()
    assert server.holds(b"erase-this-memo")
    api.ok("POST", f"/runs/{batch['runs'][0]}/erase")
    assert not server.holds(b"erase-this-memo")
    assert [row["memo"] for row in results(api, batch)] == ["", "keep"]


def test_only_authors_start_and_stop_batches(server, api):
    slug = api.publish(invoice_flow())
    batch, auditor = upload(api, slug, sheet_of(1), 60).json(), server.api("auditor")
    assert upload(auditor, slug, sheet_of(1)).status_code == 403
    assert auditor.post(f"/batches/{batch['id']}/cancel").status_code == 403
    assert len(results(auditor, batch)) == 1
    assert server.api("reviewer").get(f"/batches/{batch['id']}/results").status_code == 403


def test_slow_rows_do_not_stall_the_rest_of_their_batch(api, bank):
    tool = bank.connect(api, "slow")
    is_slow = {"predicate": "compare", "left": "{amount}", "op": "=", "right": 9}
    slug = api.publish(
        invoice_flow({"node": "if", "label": "slow", "when": is_slow, "then": call("a", tool)})
    )
    bank.hold(tool)
    content = sheet_of() + "Acme,slow,9\n" * 30 + "Acme,quick,1\n" * 10
    batch = upload(api, slug, content).json()
    eventually(lambda: counts(api, batch, wait=0) == {"running": 30, "complete": 10})
    bank.release(tool)
    assert counts(api, batch) == {"complete": 40}
