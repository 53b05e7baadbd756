import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentrun_web.evaluation.estimates import Band, Observation, estimate
from agentrun_web.evaluation.gates import gates_of, with_threshold
from agentrun_web.language.document import parse_document
from tests.evaluation.flows import SURE, compare, judge, judged, stop
from tests.support.build import review

IN_FORCE = 0.8


def simulated(chance, cases, spot_checked):
    """Confidence is even from 0.5 to 1, and a case is wrong with chance 0.6 × (1 − confidence)."""
    for _ in range(cases):
        confidence = chance.uniform(0.5, 1)
        is_wrong = chance.random() < 0.6 * (1 - confidence)
        is_seen = confidence < IN_FORCE or chance.random() < spot_checked
        yield Observation(confidence, IN_FORCE, is_wrong if is_seen else None)


def estimated(observations, threshold):
    passing = (one for one in observations if one.confidence >= threshold)
    return estimate(threshold, passing, [IN_FORCE])


@pytest.mark.parametrize("threshold", [0.6, 0.8, 0.9])
def test_the_estimate_finds_a_known_error_rate_and_its_interval_holds_it(threshold):
    chance, truth = random.Random(9), 0.3 * (1 - threshold)
    found = [estimated(simulated(chance, 1500, 0.1), threshold).interval for _ in range(400)]
    assert sum(one.rate for one in found) / len(found) == pytest.approx(truth, abs=0.005)
    assert 0.93 <= sum(one.low <= truth <= one.high for one in found) / len(found) <= 0.99


def test_with_no_spot_checks_the_error_is_unknown_however_many_were_reviewed():
    found = estimated(simulated(random.Random(1), 1000, 0), 0.6)
    reviewed, automatic = found.bands
    assert found.interval is None and automatic.interval is None
    assert (found.unknown, found.seen) == (automatic.cases, reviewed.cases)
    assert reviewed.interval.low < 0.18 < reviewed.interval.high


def test_the_interval_is_wilsons():
    """Newcombe (1998), "Two-sided confidence intervals for the single proportion", table I."""
    assert Band(0, None, 263, 263, 81).interval[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Band(0, None, 20, 20, 0).interval[1:] == pytest.approx((0, 0.1611), abs=1e-4)


@given(st.lists(st.tuples(st.floats(0, 1), st.sampled_from([True, False, None]))), st.floats(0, 1))
def test_an_interval_lies_around_its_rate(cases, threshold):
    found = estimated([Observation(sure, IN_FORCE, said) for sure, said in cases], threshold)
    assert found.overruled <= found.seen <= found.automatic - found.unknown
    if interval := found.interval:
        assert 0 <= interval.low <= interval.rate + 1e-9 and interval.rate <= interval.high + 1e-9


def asking(when):
    return review("Ask") | {"when": when}


def choosing(when, then, otherwise):
    return {"node": "if", "label": "If", "when": when, "then": then, "else": otherwise}


NOUL = "{check$answers.answers.fine.noul}"
LOWEST = {"path": "check$answers.min_confidence", "n": 0.7}


@pytest.mark.parametrize(
    "step",
    [
        asking(compare(SURE, "<=", 0.7)),
        asking(compare(0.7, ">", NOUL)),
        asking({"predicate": "lt", **LOWEST}),
        asking({"predicate": "not", "of": {"predicate": "gte", **LOWEST}}),
        asking({"predicate": "any", "of": [compare("{sum}", ">", 0.5), compare(SURE, "<", 0.7)]}),
        choosing(compare(SURE, ">=", 0.7), stop("sure"), stop("unsure")),
        {
            "node": "route",
            "label": "Way",
            "state": {"a": 1},
            "instructions": "Which?",
            "branches": {"a/b": {"body": asking(compare(1, "<", 2))}, "c": {"body": stop("c")}},
            "unsure": {"branch": "a/b", "gte": 0.7},
        },
    ],
)
def test_a_gate_is_found_and_only_its_threshold_is_changed(step):
    document = judged(judge(), step)
    [gate] = gates_of(parse_document(document))
    assert repr(with_threshold(document, gate, 0.123)) == repr(document).replace("0.7", "0.123")


@pytest.mark.parametrize(
    "step",
    [
        asking(compare(NOUL, ">", 0.7)),
        asking(compare("{sum}", "<", 0.7)),
        asking(compare(SURE, "<", "{limit}")),
        asking({"predicate": "all", "of": [compare(SURE, ">", 0.2), compare(SURE, "<", 0.7)]}),
        choosing(compare(SURE, ">=", 0.7), review("Ask"), stop("unsure")),
    ],
)
def test_other_comparisons_are_no_gates(step):
    assert gates_of(parse_document(judged(judge(), step))) == []
