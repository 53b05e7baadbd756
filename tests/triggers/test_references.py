from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.support.build import review
from tests.support.invoices import ACME, invoice_flow, make_unique, paying, sheet_of, upload
from tests.support.server import eventually
from tests.support.visitor import Visitor


def start(api, slug, **changes):
    return api.post(f"/workflows/{slug}/runs?wait=60", json={"input": ACME | changes})


def test_lists_and_the_inbox_show_the_reference_and_find_by_it(server, api):
    slug = api.publish(invoice_flow(review("look")))
    api.ok("PUT", f"/workflows/{slug}/reference", {"pattern": "<{supplier}> no. {number}"})
    run, again = api.start(slug, ACME), api.start(slug, ACME | {"number": "8"})
    assert run["reference"] == api.open_reviews(run)[0]["reference"] == "<Acme> no. 007"
    assert [one["id"] for one in api.all("/runs?reference=<Acme> no. 8")] == [again["id"]]
    assert start(api, slug).status_code == 201
    for user, path in [("author", "/runs/"), ("reviewer", "/inbox/?q=007")]:
        assert "&lt;Acme&gt; no. 007" in Visitor(server, user).get(path).text


def test_an_invoice_sent_at_once_by_every_way_in_is_paid_once(server, api, bank):
    slug, tool = paying(api, bank)
    make_unique(api, slug)
    hook = api.ok("POST", f"/workflows/{slug}/webhooks", {"name": "Mail"})["url"]
    ways = [
        lambda: start(api, slug),
        lambda: start(server.api("author"), slug, supplier=" ACME "),
        lambda: httpx2.post(hook, json=ACME | {"number": "００７"}, trust_env=False),
        lambda: upload(api, slug, sheet_of("007")),
    ]
    with ThreadPoolExecutor(12) as threads:
        replies = list(threads.map(lambda way: way(), ways * 3))
    [run] = api.all(f"/runs?workflow={slug}")
    assert api.finished(run)["status"] == "complete" and len(bank.args(tool)) == 1
    assert sum(reply.status_code in (201, 202) for reply in replies) == 1
    refused = start(api, slug)
    assert (refused.status_code, refused.json()["run"]) == (409, run["id"])
    assert api.start(slug, ACME, fixtures={})["test"]


def test_erasure_clears_the_reference_yet_a_repeat_is_still_refused(server, api):
    make_unique(api, slug := api.publish(invoice_flow()))
    run = start(api, slug, supplier="Forgotten Ltd").json()
    assert server.holds(b"Forgotten Ltd 007")
    api.ok("POST", f"/runs/{run['id']}/erase")
    assert api.settled(run)["reference"] is None
    assert not server.holds(b"Forgotten Ltd") and not server.holds(b"forgotten ltd")
    assert start(api, slug, supplier="Forgotten Ltd").status_code == 409


def test_earlier_runs_count_and_rewording_the_pattern_forgets_none(api):
    slug = api.publish(invoice_flow())
    earlier = api.start(slug, ACME)
    make_unique(api, slug)
    assert api.settled(earlier)["reference"] == "Acme 007"
    make_unique(api, slug, "Invoice {number} from {supplier}")
    assert start(api, slug).status_code == 409
    assert start(api, slug, supplier="Acme 0", number="07").status_code == 201


def test_a_unique_reference_needs_all_its_parts_and_a_sound_pattern(api):
    make_unique(api, slug := api.publish(invoice_flow()))
    assert start(api, slug, number=" ").json()["issues"][0]["path"] == "/input/number"
    for pattern, cause in [("{numbr}", 'mean "number"'), ("", "curly"), ("{number} {", "curly")]:
        rule = {"pattern": pattern, "unique": True}
        assert cause in api.put(f"/workflows/{slug}/reference", json=rule).json()["detail"]


def test_a_failed_run_keeps_its_reference_until_freed_and_then_cannot_be_retried(server, api, bank):
    slug, tool = paying(api, bank)
    make_unique(api, slug)
    bank.answer(tool, 400, 400)
    first = start(api, slug).json()
    retry = api.finished(api.ok("POST", f"/runs/{first['id']}/retry"))
    assert start(api, slug).json()["run"] == retry["id"]
    author = server.api("author")
    assert author.post(f"/runs/{retry['id']}/release-reference").status_code == 204
    paid = start(api, slug).json()
    assert paid["status"] == "complete"
    assert api.post(f"/runs/{retry['id']}/retry").json()["run"] == paid["id"]
    assert author.post(f"/runs/{paid['id']}/release-reference").status_code == 403


def test_a_batch_names_its_repeated_rows_or_leaves_them_out(api, bank):
    slug, tool = paying(api, bank)
    make_unique(api, slug)
    start(api, slug)
    content = sheet_of("007", 8, 9, 8)
    assert [one["row"] for one in upload(api, slug, content).json()["issues"]] == [2, 5]
    assert upload(api, slug, content, skip_duplicates="true").json()["rows"] == 2
    eventually(lambda: sorted(one["number"] for one in bank.args(tool)) == ["007", "8", "9"])
