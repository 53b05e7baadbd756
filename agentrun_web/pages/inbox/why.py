"""The answer to "why am I seeing this?", and what deciding will do."""

from agentrun_web.language.codec import JsonObject
from agentrun_web.pages.runs.step import judgment_of
from agentrun_web.reviews.background import background_of, steps_after
from agentrun_web.reviews.models import Review, ReviewType
from agentrun_web.workflows.versions import program_of

_MOST_JUDGMENTS = 6
_CAUSES = {
    ReviewType.ESCALATION: "This step always asks a person.",
    ReviewType.JUDGE: "No judge is connected, so a person answers in its place.",
    ReviewType.AGENT: "No model is connected, so a person does this step in its place.",
    ReviewType.REFUSAL: "The judge refused to answer, so a person answers in its place.",
    ReviewType.UNKNOWN_OUTCOME: "A call that could act was sent, and nothing says what came of it.",
    ReviewType.TOOL_APPROVAL: "An admin has marked this tool as needing approval for every call.",
    ReviewType.BUDGET: "No more is spent on models until a person allows it.",
    ReviewType.MISMATCH: "The run's record may not tell what it has done, so it has paused.",
    ReviewType.SPOT_CHECK: "This went ahead unseen, and was picked at random. Was that right?",
}


def why_of(review: Review, case: JsonObject) -> JsonObject:
    background = background_of(review)
    stops = case["on_reject"] == "stop"
    return {
        "cause": _CAUSES[ReviewType(review.type)],
        "judgments": [
            (label, judgment_of(question, answer, detail))
            for label, question, answer, detail in background.judgments[:_MOST_JUDGMENTS]
        ],
        # An agent that simply answered has tried nothing that its answer does not show.
        "attempts": [one for one in background.attempts if one.calls or not one.is_plain],
        "path": background.path[:-1] if background.path[-1:] == [review.label] else background.path,
        "next_steps": _next_steps(review, case),
        "on_rejection": "ends the run" if stops else "is recorded, and the run goes on",
    }


def _next_steps(review: Review, case: JsonObject) -> list[str]:
    if review.type == ReviewType.SPOT_CHECK:
        return [
            "Count towards how often the judge is right. The run has ended, and stays as it is."
        ]
    if review.run.is_finished:
        return ["Record your answer. The run has already ended, so nothing is sent."]
    match review.type:
        case ReviewType.BUDGET:
            return ["Add this to the budget, and go on"]
        case ReviewType.MISMATCH:
            return ["Replay the run once more, and go on if it matches now"]
        case ReviewType.TOOL_APPROVAL:
            return [f"Call {case['tool']} once, with exactly these arguments"]
    return steps_after(program_of(review.run.version.digest).document, review.execution_path)
