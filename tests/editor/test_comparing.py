from copy import deepcopy

import pytest

from agentrun_web.examples import EXAMPLES
from agentrun_web.language.document import parse_document, walk_nodes
from agentrun_web.workflows.comparing import FieldChange, compare
from agentrun_web.workflows.outline import steps_of
from tests.support.build import attempt, call, each, flow, put, review

A, B, C, D = (put(name, 1) for name in "abcd")


def marks(before, after):
    return {change.label: change.marks for change in compare(before, after)}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
def test_the_outline_holds_every_node_that_the_language_does(example):
    nodes = walk_nodes(parse_document(example.document))
    pointers = [pointer for pointer, node in nodes if node.node != "chain"]
    assert [step.pointer for step in steps_of(example.document)] == pointers
    assert compare(example.document, deepcopy(example.document)) == []


def test_a_step_that_is_added_or_removed_moves_no_other():
    assert marks(flow(A, B, C), flow(D, A, C)) == {"d": ["added"], "b": ["removed"]}


def test_only_the_step_that_left_its_place_has_moved():
    assert marks(flow(A, B, C, D), flow(B, C, D, A)) == {"a": ["moved"]}
    assert marks(flow(A, each("list", B)), flow(each("list", B, A))) == {"a": ["moved"]}
    assert marks(flow(attempt(A, B)), flow(attempt(B, A))) == {"a": ["moved"], "b": ["moved"]}


def test_a_renamed_step_is_the_same_step():
    [change] = compare(flow(A), flow(A | {"label": "First"}))
    assert change.fields == [FieldChange("Name", "a", "First")]


def test_changes_are_told_field_by_field_in_the_editors_words():
    [change] = compare(flow(review("r", approvals=2, queue="q")), flow(review("r", approvals=1)))
    assert change.fields == [
        FieldChange("Review › Approvals", "2", "1"),
        FieldChange("Review › Queue", "q", None),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [(1, True), (1, "1"), (None, ""), ([], {}), ({}, {"a": {}}), ([1, 2], [2, 1])],
)
def test_no_difference_goes_untold(before, after):
    [change] = compare(flow(put("a", before)), flow(put("a", after)))
    assert all(field.before != field.after for field in change.fields)


def test_a_changed_schema_marks_the_step_that_uses_it():
    step = call("Look", "tool", out="Found")
    before, after = (flow(step, schemas={"Found": {"type": kind}}) for kind in ("string", "number"))
    assert marks(before, after) == {"Look": ["changed"]}


def test_drafts_of_nonsense_can_be_compared():
    nonsense = flow(5, {"node": "route", "branches": {"x": 1}}, {"node": ["if"], "out": []})
    assert [change.marks for change in compare(flow(), nonsense)] == [["added"]] * 3
