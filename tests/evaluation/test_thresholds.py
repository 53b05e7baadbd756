import re

import pytest

from tests.evaluation.flows import SURE, compare, gate, gated, judge, judged, stop, to_the_end
from tests.support.build import call, each, review
from tests.support.server import eventually
from tests.support.visitor import Visitor


def figures(server, slug, threshold, gate=""):
    """What the page says with the slider there."""
    page = Visitor(server, "author").get(f"/workflows/{slug}/thresholds/", params={"gate": gate})
    stop = page.text.partition(f'data-threshold="{threshold:.2f}"')[2].partition("data-threshold")[
        0
    ]
    return " ".join(re.sub(r"<[^>]*>", " ", stop).split())


def spot_check(server, slug, percent, user="author", queue="default"):
    path = f"/workflows/{slug}/thresholds/spot-checks/"
    return Visitor(server, user).submit(path, percent=percent, queue=queue)


def test_cases_that_no_threshold_would_change_are_left_out(server, api):
    either = {"predicate": "any", "of": [compare("{sum}", ">", 100), compare(SURE, "<", 0.8)]}
    slug = api.publish(judged(judge(), gate(0.8) | {"when": either}))
    to_the_end(api, slug, {"claim": "a", "confidence": 0.9, "sum": 500}, "reject", reason="No.")
    to_the_end(api, slug, {"claim": "b", "confidence": 0.7, "sum": 5})
    assert re.search("1 of 1 case.* 0 of 1 seen", figures(server, slug, 0.6))


def test_a_second_visit_counts_the_runs_that_are_new_and_not_those_erased(server, api):
    slug = api.publish(gated(0.8))
    first = to_the_end(api, slug, {"claim": "a", "confidence": 0.7}, "reject", reason="No.")
    assert re.search("1 of 1 case.* 1 of 1 seen", figures(server, slug, 0.6))
    to_the_end(api, slug, {"claim": "b", "confidence": 0.7})
    assert re.search("2 of 2 cases.* 1 of 2 seen", figures(server, slug, 0.6))
    api.ok("POST", f"/runs/{first['id']}/erase")
    assert re.search("1 of 1 case.* 0 of 1 seen", figures(server, slug, 0.6))


def test_a_review_after_another_judgment_is_no_evidence_for_the_first(server, api):
    again = {"node": "chain", "steps": [judge("Again", {"confidence": 0.3}), gate(0.8)]}
    first = {"node": "if", "label": "Sure?", "when": compare(SURE, ">=", 0.8), "then": stop("sure")}
    slug = api.publish(judged(judge(), first | {"else": again}))
    to_the_end(api, slug, {"claim": "a", "confidence": 0.7}, "reject", reason="No.")
    assert "None seen" in figures(server, slug, 0.2)
    assert "1 of 1 seen" in figures(server, slug, 0.2, "/root/steps/1/else/steps/1/when/right")


def test_a_reviewer_who_picks_another_way_has_overruled_a_route(server, api):
    ways = {"billing": stop("billing"), "bug": stop("bug"), "ask": review("Ask", form="Way")}
    ways["ask"]["review"]["as"] = "said"
    route = {"node": "route", "label": "Sort", "instructions": "Which?"}
    route |= {"state": {"confidence": "{confidence}"}, "unsure": {"branch": "ask", "gte": 0.8}}
    document = judged(route | {"branches": {name: {"body": one} for name, one in ways.items()}})
    document["schemas"]["Way"] = {"type": "string", "enum": ["billing", "bug"]}
    slug = api.publish(document)
    for answer in ("billing", "billing", "bug"):
        to_the_end(api, slug, {"claim": "a", "confidence": 0.7}, answer=answer)
    assert "1 of 3 seen" in figures(server, slug, 0.6)


def test_a_share_of_a_maps_automatic_items_is_drawn_once_its_run_has_ended(server, api):
    checking = each(
        "items", judge(shown={"confidence": 0.9}), gate(0.8, editable=[]), maxConcurrency=20
    )
    slug = api.publish(judged(checking, review("Last")))
    spot_check(server, slug, 50)
    slow = api.start(slug, {"claim": "a", "items": list(range(60))})
    later = api.start(slug, {"claim": "b", "items": [0] * 30})
    api.decide(api.open_reviews(later)[0])
    eventually(lambda: api.open_reviews(later))
    [last] = api.open_reviews(slow)
    api.decide(last)
    drawn = eventually(lambda: api.open_reviews(slow))
    # A fair draw falls outside these less than once in a billion times.
    assert 5 <= len({one["executionPath"] for one in drawn}) == len(drawn) <= 55


def test_an_open_spot_check_holds_up_neither_a_retry_nor_an_erasure(server, api, bank):
    slug = api.publish(gated(0.8, call("read", bank.connect(api, "read", read_only=True))))
    spot_check(server, slug, 100)
    bank.answer("read", 503)
    run = api.start(slug, {"claim": "a private matter", "confidence": 0.9})
    [check] = eventually(lambda: api.open_reviews(run))
    admin = Visitor(server, "admin")
    assert "a private matter" in admin.get(f"/inbox/{check['id']}/").text
    retry = {"id": admin.submit(f"/runs/{run['id']}/retry/").url.path.split("/")[2]}
    assert api.finished(retry)["status"] == "complete"
    assert admin.submit(f"/runs/{run['id']}/erase/").status_code == 200
    erased = admin.get(f"/inbox/{check['id']}/")
    assert erased.status_code == 200 and "a private matter" not in erased.text
    assert api.open_reviews(run) == []


@pytest.mark.parametrize("typed", ["nan", "101", ""])
def test_bad_numbers_change_nothing(server, api, typed):
    slug = api.publish(gated(0.8))
    where = {"gate": "/root/steps/1/when/right", "key": f"Ask:{SURE[1:-1]}"}
    path, author = f"/workflows/{slug}/thresholds/use/", Visitor(server, "author")
    for page in (spot_check(server, slug, typed), author.submit(path, threshold=typed, **where)):
        assert all(told in page.text for told in ("notice error", "has 0.8.", ">Off<"))


def test_only_authors_change_things_and_only_the_gate_that_they_saw(server, api):
    slug = api.publish(gated(0.8))
    path, place = f"/workflows/{slug}/thresholds/", "/root/steps/1/when/right"
    assert spot_check(server, slug, 5, "auditor").status_code == 403
    assert "no such queue" in spot_check(server, slug, 5, queue="none").text
    assert Visitor(server, "reviewer").get(path).status_code == 403
    assert Visitor(server, "auditor").submit(f"{path}use/", threshold=0.5).status_code == 403
    moved = Visitor(server, "author").submit(f"{path}use/", threshold=0.5, gate=place, key="Old:x")
    assert "has been moved or changed" in moved.text and "has 0.8." in moved.text
