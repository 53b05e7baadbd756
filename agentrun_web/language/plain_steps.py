"""Steps that calculate, wait, stop or ask a person. Titles and docstrings show in the editor."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from agentrun_web.language.codec import Json
from agentrun_web.language.fields import (
    Count,
    Formula,
    Model,
    Omittable,
    OptionalResultName,
    Positive,
    ResultName,
    Step,
    Text,
    Whole,
    about,
)
from agentrun_web.language.predicates import Predicate

Placeholder: TypeAlias = Annotated[str, Field(pattern=r"^\{[^{}\s]+\}$")]


class Code(Step, title="Run JavaScript"):
    """A function of the values so far, run in a sandbox."""

    node: Literal["code"]
    code: Annotated[Text, about("Function", "Such as (state) => ({ total: 1 }).", "code")]
    as_: OptionalResultName = None


class Set(Step, title="Set a value"):
    """Saves a value, which may be put together from earlier ones."""

    node: Literal["set"]
    value: Annotated[Json, about("Value", "What to save.", "value")]
    as_: ResultName


class Compute(Step, title="Calculate"):
    """Saves the result of a formula."""

    node: Literal["compute"]
    formula: Annotated[Formula, about("Formula", "What to calculate.", "formula")]
    as_: ResultName


class Wait(Step, title="Wait"):
    """Waits for a signal from outside, or for a while."""

    node: Literal["wait"]
    timeout_s: Annotated[Positive, about("For at most (seconds)", "When to go on regardless.")]
    key: Annotated[
        Omittable[Text], about("Signal", "The signal's key. Left out: only a delay.", "template")
    ] = None
    out: Annotated[
        Omittable[Text], about("Signal fields", "What its value must hold.", "schema")
    ] = None
    as_: ResultName


class Stop(Step, title="Finish here"):
    """Completes the workflow, with a named outcome."""

    node: Literal["stop"]
    outcome: Annotated[Text, about("Outcome", "A word for how it ended, such as “paid”.")]
    output: Annotated[Json, about("Result", "Replaces the workflow's usual result.", "value")] = (
        None
    )

    @property
    def has_output(self) -> bool:
        return "output" in self.model_fields_set


class MoveToQueue(Model, title="Move to another queue"):
    queue: Annotated[Text, about("Queue", "Who sees it from then on.", "template")]


class Review(Model, title="Review"):
    queue: Annotated[Omittable[Text], about("Queue", "Who sees it.", "template")] = None
    show: Annotated[
        Omittable[list[Text]], about("Show", "The values put before the reviewer.", "paths")
    ] = None
    editable: Annotated[
        Omittable[list[Text]], about("May change", "The values the reviewer may edit.", "paths")
    ] = None
    check: Annotated[
        Omittable[Predicate], about("Edits must meet", "A condition on the edited values.")
    ] = None
    form: Annotated[
        Omittable[Text], about("Form", "What the reviewer is asked to fill in.", "schema")
    ] = None
    approvals: Annotated[
        Count | Placeholder, about("Approvals", "How many different people must approve.", "value")
    ] = 1
    priority: Annotated[
        Whole | Placeholder, about("Priority", "Higher comes first in the inbox.", "value")
    ] = 0
    due_s: Annotated[
        Omittable[Positive | Placeholder], about("Due in (seconds)", "The time allowed.", "value")
    ] = None
    on_timeout: Annotated[
        Literal["wait", "reject", "approve"] | MoveToQueue,
        about("When overdue", "What happens once the time is up."),
    ] = "wait"
    on_reject: Annotated[
        Literal["stop", "continue"], about("When rejected", "End the run, or go on.")
    ] = "stop"
    as_: OptionalResultName = None


class Escalate(Step, title="Ask a person"):
    """Puts the case before a person, always or when a condition holds."""

    node: Literal["escalate"]
    when: Annotated[Omittable[Predicate], about("Only when", "Left out: always.")] = None
    kind: Annotated[Text, about("Kind of case", "A word to sort such cases by.")]
    stage: Annotated[Text, about("Stage", "The part of the process that this belongs to.")]
    summary: Annotated[Text, about("Summary", "The line that the reviewer reads.", "template")]
    review: Annotated[Omittable[Review], about("Review", "How a person handles it.")] = None
