"""The steps that ask the judge."""

from collections.abc import Iterator
from typing import Literal

from agentrun_web.interpreter.requests import Escalation, JudgeRequest, Place
from agentrun_web.interpreter.scope import Scope, default_view, fitting, list_at
from agentrun_web.language import codec
from agentrun_web.language import nodes as n
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure, state_error
from agentrun_web.language.fields import JudgeOptions
from agentrun_web.language.placeholders import render
from agentrun_web.language.predicates import Ask
from agentrun_web.language.questions import (
    MOST_OPTIONS,
    REFUSAL,
    Answers,
    Questions,
    about_item,
    check_answers,
    confidence_of,
    sidecar,
    value_of,
)

_NONE = "none_of_these"


async def ask_judge(
    scope: Scope,
    place: Place,
    state: JsonObject,
    kind: Literal["judge", "pick", "sift", "route", "ask"],
    shown: JsonObject,
    questions: Questions,
    options: JudgeOptions | None = None,
    *,
    may_refuse: bool = False,
) -> Answers:
    """Checked answers. Unless `may_refuse`, a refusal goes to a person."""
    settings = {name: getattr(options, name, None) for name in JudgeOptions.model_fields}
    request = JudgeRequest(place=place, kind=kind, state=shown, questions=questions, **settings)
    answers = await scope.host.run_judge(request)
    check_answers(questions, answers)
    refused = [name for name, answer in answers.items() if answer == REFUSAL]
    if may_refuse or not refused:
        return answers
    summary = f"The judge refused to answer: {questions[refused[0]]['instructions']}"
    escalation = Escalation(
        place=place, kind="decision_refused", stage="decision", summary=summary, state=state
    )
    return await scope.host.replace_refusal(request, answers, escalation)


def _decoded(answers: Answers) -> JsonObject:
    return {name: value_of(answer) for name, answer in answers.items()}


async def run_judge(scope: Scope, place: Place, node: n.Judge, state: JsonObject) -> JsonObject:
    shown, questions = scope.fill(node.state, state), scope.program.questions(node.out)
    answers = await ask_judge(scope, place, state, "judge", shown, questions, node)
    values = fitting(scope.program.validator(node.out), _decoded(answers), "The judge's answer")
    return {node.as_: values, f"{node.as_}$answers": sidecar(answers)}


async def chance_of_yes(scope: Scope, place: Place, ask: Ask, state: JsonObject) -> float:
    question: JsonObject = {"type": "noul", "instructions": ask.instructions}
    if ask.criteria:
        question["criteria"] = ask.criteria.model_dump(exclude_none=True)
    shown = default_view(state) if ask.state is None else scope.fill(ask.state, state)
    answers = await ask_judge(scope, place, state, "ask", shown, {"holds": question}, ask)
    return float(answers["holds"]["noul"])


async def choose_branch(
    scope: Scope, place: Place, node: n.JudgedRoute, state: JsonObject
) -> tuple[JsonObject, JsonObject]:
    """The route's record, and its sidecar."""
    criteria = {name: (way.criteria or "").strip() or None for name, way in node.branches.items()}
    questions = {
        "branch": {"type": "choice", "instructions": node.instructions, "criteria": criteria}
    }
    shown, unsure = scope.fill(node.state, state), node.unsure
    answers = await ask_judge(
        scope, place, state, "route", shown, questions, node, may_refuse=bool(unsure)
    )
    chosen = answers["branch"].get("choice")
    record = {"branch": chosen, "taken": chosen, "unsure": False}
    if unsure and confidence_of(answers["branch"]) < unsure.gte:
        record |= {"taken": unsure.branch, "unsure": True} | ({} if chosen else {"refused": True})
    return record, sidecar(answers)


def _descriptions(scope: Scope, template: str, state: JsonObject, items: list[Json]) -> list[str]:
    texts = (
        render(template, state | {"item": item, "item_index": index}, scope.host.run_id)
        for index, item in enumerate(items)
    )
    return [" ".join(text.split()) for text in texts]


async def run_pick(scope: Scope, place: Place, node: n.Pick, state: JsonObject) -> JsonObject:
    items = list_at(state, node.items_path)
    if not items and not node.allow_none:
        message = f'There is nothing to pick from: "{node.items_path}" is empty.'
        raise state_error("empty_selection", node.items_path, message)
    if len(items) + node.allow_none > MOST_OPTIONS:
        message = f"The judge can pick among {MOST_OPTIONS} options, and there are {len(items):,}."
        raise Failure("engine_error", message)
    described = enumerate(_descriptions(scope, node.describe, state, items))
    candidates = {f"item_{index}": text or f"item {index}" for index, text in described}
    picked: JsonObject = {"index": None, "item": None, "none": True, "option": None}
    answers: Answers = {}
    if items:
        criteria = candidates | ({_NONE: "None of these fits."} if node.allow_none else {})
        question = {"type": "choice", "instructions": node.instructions, "criteria": criteria}
        shown = (
            {"context": default_view(state)}
            if node.state is None
            else scope.fill(node.state, state)
        )
        shown |= {"candidates": candidates}
        answers = await ask_judge(scope, place, state, "pick", shown, {"pick": question}, node)
        if (choice := answers["pick"]["choice"]) != _NONE:
            index = int(choice.removeprefix("item_"))
            picked = {
                "index": index,
                "item": items[index],
                "none": False,
                "option": candidates[choice],
            }
    return {node.as_: picked, f"{node.as_}$answers": sidecar(answers)}


async def run_sift(scope: Scope, place: Place, node: n.Sift, state: JsonObject) -> JsonObject:
    items, questions = list_at(state, node.items_path), scope.program.questions(node.out)
    entries = [{"id": f"item_{index}", "item": item} for index, item in enumerate(items)]
    if node.describe:
        summaries = _descriptions(scope, node.describe, state, items)
        entries = [
            {"id": entry["id"], "summary": summary} | entry
            for entry, summary in zip(entries, summaries, strict=True)
        ]
    shown = scope.fill(node.state or {}, state) if items else {}
    by_item: list[Answers] = []
    for packed in _packed(scope, shown, entries, questions):
        asked = {
            f"{at}.{name}": about_item(question, at, entry["id"])
            for at, entry in enumerate(packed)
            for name, question in questions.items()
        }
        answers = await ask_judge(
            scope, place, state, "sift", shown | {"items": packed}, asked, node
        )
        by_item += [
            {name: answers[f"{at}.{name}"] for name in questions} for at in range(len(packed))
        ]
    kept = [index for index, answers in enumerate(by_item) if _is_kept(node, answers)]
    result = {
        "items": [items[index] for index in kept],
        "values": [_decoded(answers) for answers in by_item],
        "answers": [sidecar(answers) for answers in by_item],
        "kept": kept,
    }
    return {node.as_: result}


def _packed(
    scope: Scope, shown: JsonObject, entries: list[JsonObject], questions: Questions
) -> Iterator[list[JsonObject]]:
    most = scope.host.max_questions_per_request // len(questions)
    if entries and not most:
        raise Failure("engine_error", "One item has more questions than the judge takes at once.")
    room = scope.host.max_bytes_per_request - len(codec.encode(shown))
    question_bytes, used = len(codec.encode(questions)), 0
    packed: list[JsonObject] = []
    for entry in entries:
        size = len(codec.encode(entry)) + question_bytes
        if packed and (len(packed) == most or used + size > room):
            yield packed
            packed, used = [], 0
        packed.append(entry)
        used += size
    if packed:
        yield packed


def _is_kept(node: n.Sift, answers: Answers) -> bool:
    if not node.keep:
        return True
    path, least = node.keep.path, node.keep.gte
    if path not in answers:
        return confidence_of(answers[path.removesuffix(".confidence")]) >= (least or 0)
    kind = answers[path]["type"]
    return bool(answers[path][kind] >= (0.5 if least is None and kind == "noul" else least or 0))
