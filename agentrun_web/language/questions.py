"""A judge's questions, made from a schema, and its answers, checked and decoded."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.schemas import SchemaError, followed
from agentrun_web.language.values import is_number

Questions: TypeAlias = dict[str, JsonObject]
Answers: TypeAlias = dict[str, JsonObject]

MOST_OPTIONS = 240
REFUSAL = {"type": "refusal"}
_TOLERANCE = 1e-5
_ABOUT_ITEM = re.compile(r"^For items\[\d+\] \(item_(\d{1,9})\): ")


def questions_of(schema: JsonObject) -> Questions:
    """For a self-contained schema. Raises SchemaError if it is not one of questions."""
    root = followed(schema, schema)
    properties = root.get("properties")
    if root.get("type", "object") != "object" or not isinstance(properties, dict) or not properties:
        raise SchemaError("The judge needs at least one question: a field with a description.")
    try:
        questions = {}
        for name, field in properties.items():
            questions[name] = _question(followed(field, schema))
    except SchemaError as error:
        raise SchemaError(f'The question "{name}" {error}.') from None
    return questions


def _question(field: JsonObject) -> JsonObject:
    wording, criteria = field.get("description"), field.get("criteria")
    if not isinstance(wording, str) or not wording.strip():
        raise SchemaError("needs its wording, as the field's description")
    asked = {"instructions": wording.strip()}
    if "enum" in field and field.get("type", "string") == "string":
        options = field["enum"]
        if not _are_texts(options) or not 1 <= len(options) <= MOST_OPTIONS:
            raise SchemaError(f"needs 1 to {MOST_OPTIONS} choices, each of them text")
        criteria = _meanings(criteria, options)
        return {"type": "choice", **asked, "criteria": {one: criteria.get(one) for one in options}}
    if field.get("type") == "boolean":
        criteria = _meanings(criteria, ["true", "false"])
        return {"type": "noul", **asked, **({"criteria": criteria} if criteria else {})}
    if field.get("type") == "integer" and criteria is not None:
        if not _are_texts(criteria) or not 2 <= len(criteria) <= 10:
            raise SchemaError("needs 2 to 10 levels, each described in words")
        top = len(criteria) - 1
        if (field.get("minimum", 0), field.get("maximum", top)) != (0, top):
            raise SchemaError(f"is a score from 0 to {top}, so its limits must be those")
        return {"type": "score", **asked, "criteria": criteria}
    raise SchemaError("must be yes or no, one of several, or a score with described levels")


def _are_texts(values: Json) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _meanings(criteria: Json, options: list[str]) -> JsonObject:
    if criteria is None:
        return {}
    if not isinstance(criteria, dict) or not criteria.keys() <= set(options):
        raise SchemaError("has criteria for something that is not one of its answers")
    if not all(text is None or isinstance(text, str) for text in criteria.values()):
        raise SchemaError("has criteria that are not text")
    return criteria


def about_item(question: JsonObject, at: int, item_id: str) -> JsonObject:
    """A sift's question about the item at this place in one request."""
    return question | {"instructions": f"For items[{at}] ({item_id}): {question['instructions']}"}


def for_people(instructions: str) -> str:
    return _ABOUT_ITEM.sub(lambda found: f"Item {int(found[1]) + 1:,}: ", instructions)


def check_answers(questions: Questions, answers: Json) -> None:
    if not isinstance(answers, dict) or answers.keys() != questions.keys():
        raise Failure("judge_invalid", "The judge did not answer exactly the questions asked.")
    for name, question in questions.items():
        if answers[name] != REFUSAL and (fault := _fault(question, answers[name])):
            raise Failure("judge_invalid", f'The judge\'s answer to "{name}" {fault}.')


def _fault(question: JsonObject, answer: Json) -> str | None:
    if not isinstance(answer, dict) or answer.get("type") != question["type"]:
        return "is not of the kind asked for"
    if question["type"] == "noul":
        return None if _is_within(answer.get("noul"), 1) else "is not a probability"
    options, chances = _options(question), answer.get("probabilities")
    if not isinstance(chances, dict) or chances.keys() != options.keys():
        return "does not give a probability for each option"
    if not all(_is_within(one, 1) for one in (answer.get("confidence"), *chances.values())):
        return "has a probability or confidence outside 0 to 1"
    if abs(sum(chances.values()) - 1) > _TOLERANCE + sum(map(_slack, chances.values())):
        return "has probabilities that do not add up to 1"
    if question["type"] == "choice":
        choice = answer.get("choice")
        return (
            None if isinstance(choice, str) and choice in options else "is not one of the options"
        )
    score: Json = answer.get("score")
    if answer.get("legend") != options or not _is_within(score, len(options) - 1):
        return "is not on the scale that was given"
    mean = sum(int(level) * chance for level, chance in chances.items())
    slack = _slack(score) + sum(int(level) * _slack(chance) for level, chance in chances.items())
    return "disagrees with its probabilities" if abs(mean - score) > _TOLERANCE + slack else None


def _options(question: JsonObject) -> JsonObject:
    criteria = question["criteria"]
    return (
        criteria if isinstance(criteria, dict) else {str(n): one for n, one in enumerate(criteria)}
    )


def _is_within(value: Json, highest: int) -> bool:
    return is_number(value) and bool(0 <= value <= highest)


def _slack(value: Json) -> float:
    """A number with at most two decimals may have been rounded."""
    return 0.005 if round(value, 2) == value else 0


def value_of(answer: JsonObject) -> Json:
    if answer["type"] == "noul":
        return answer["noul"] >= 0.5
    return answer["choice"] if answer["type"] == "choice" else math.floor(answer["score"] + 0.5)


def confidence_of(answer: JsonObject) -> float:
    return float(
        abs(answer["noul"] - 0.5) * 2 if answer["type"] == "noul" else answer.get("confidence", 0)
    )


def sidecar(answers: Answers) -> JsonObject:
    confidence = {
        name: math.floor(confidence_of(answer) * 10_000 + 0.5) / 10_000
        for name, answer in answers.items()
    }
    weakest = min(confidence, key=confidence.__getitem__, default=None)
    lowest = None if weakest is None else confidence[weakest]
    return {
        "answers": answers,
        "confidence": confidence,
        "weakest": weakest,
        "min_confidence": lowest,
    }


def answer_form(questions: Questions) -> JsonObject:
    """The schema of what a person fills in, in the judge's place."""
    fields = {name: _form_field(question) for name, question in questions.items()}
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _form_field(question: JsonObject) -> JsonObject:
    field = {"title": for_people(question["instructions"])}
    if question["type"] == "noul":
        return field | {"type": "boolean", "criteria": question.get("criteria") or {}}
    options = _options(question)
    if question["type"] == "choice":
        return field | {"type": "string", "enum": list(options), "criteria": options}
    return field | {"type": "integer", "enum": list(range(len(options))), "criteria": options}


def answers_from_form(questions: Questions, given: Mapping[str, Json]) -> Answers:
    """A person is taken to be sure."""
    return {name: raw_answer(question, given[name], 1) for name, question in questions.items()}


def raw_answer(question: JsonObject, value: Json, confidence: float) -> JsonObject:
    """A well-formed answer with this value and confidence."""
    if question["type"] == "noul":
        # Exactly a half reads as yes, so an unsure no must stay below it.
        lean = confidence / 2 if value else -max(confidence / 2, 0.00001)
        return {"type": "noul", "noul": round(0.5 + lean, 6)}
    options = _options(question)
    if question["type"] == "choice":
        told = {"choice": value, "probabilities": _spread(options, value, confidence)}
    else:
        chances = _spread(options, str(int(value)), 1)
        told = {"score": int(value), "legend": options, "probabilities": chances}
    return {"type": question["type"], **told, "confidence": confidence}


def _spread(options: Iterable[str], chosen: str, confidence: float) -> dict[str, float]:
    names = list(options)
    return {name: (1 - confidence) / len(names) + confidence * (name == chosen) for name in names}
