"""Steps that ask an agent or the judge. Titles and docstrings are shown in the editor."""

from typing import Annotated, Literal

from agentrun_web.language.codec import Json
from agentrun_web.language.fields import (
    Count,
    Instructions,
    ItemsPath,
    JudgeOptions,
    Model,
    Number,
    Omittable,
    OptionalResultName,
    OptionalShown,
    Positive,
    Questions,
    Requires,
    ResultName,
    ResultSchema,
    Shown,
    Step,
    Text,
    about,
)

Unused = Annotated[Json, about("Unused", "Accepted, and has no effect.", "ignored")]


class Prompted(Step):
    instructions: Instructions
    state: OptionalShown = None
    as_: OptionalResultName = None
    sop_section: Annotated[
        Omittable[Text | list[Text]],
        about("Procedure sections", "Headings of the procedure to follow.", alias="sopSection"),
    ] = None
    tools: Annotated[
        Omittable[list[Text]], about("Tools", "The tools it may use. Left out: all.", "tool")
    ] = None
    effort: Annotated[
        Omittable[Literal["minimal", "low", "medium", "high"]],
        about("Effort", "How hard the model works."),
    ] = None
    thinking: Annotated[
        Omittable[Literal["low", "medium", "high"]],
        about("Thinking", "How long the model thinks before it answers."),
    ] = None
    requires: Requires = None


class Report(Prompted, title="Write a report"):
    """A model writes a document. Unless it is saved under a name, it ends the workflow."""

    node: Literal["report"]


class ProseArtifact(Prompted, title="Write a report (as an artifact)"):
    """Another way to write a report step."""

    node: Literal["artifact"]
    type: Annotated[Literal["markdown", "report"], about("Type", "The kind of document.")]


class Override(Model, title="Doubt"):
    below: Annotated[
        float,
        about("Doubt below", "A filled field less likely than this is sent back.", gt=0, lt=1),
    ] = 0.3


class Verify(Model, title="Double-check"):
    out: Questions
    state: OptionalShown = None
    max_drives: Annotated[
        Count, about("Checks", "How many times the work may be checked.", alias="maxDrives")
    ] = 2
    override: Annotated[Omittable[Override], about("Doubt", "When a field is doubted.")] = None


class Structured(Prompted):
    out: ResultSchema
    tier: Annotated[
        Omittable[Literal["fast", "default", "strong"]],
        about("Model size", "A faster or a stronger model."),
    ] = None
    verify: Annotated[
        Omittable[Verify], about("Double-check", "The judge checks the work before it counts.")
    ] = None


class Decide(Structured, title="Make a decision"):
    """A model weighs the information and fills in its decision."""

    node: Literal["decide"]
    samples: Unused = None
    vote_field: Annotated[Unused, about("Unused", "No effect.", "ignored", alias="voteField")] = (
        None
    )


class Extract(Structured, title="Extract fields"):
    """A model reads text or a file and fills in fields."""

    node: Literal["extract"]


class Agent(Structured, title="Ask an agent"):
    """A model works on a task, with tools, and fills in its result."""

    node: Literal["agent"]
    budget_usd: Annotated[
        Omittable[Positive], about("Budget (US dollars)", "The most it may spend.")
    ] = None
    max_turns: Annotated[Omittable[Count], about("Turns", "The most turns it may take.")] = None
    context: Annotated[
        Omittable[Literal["fresh", "fork"]],
        about("Conversation", "Start afresh, or from the caller's conversation."),
    ] = None
    budget: Unused = None


class Judge(JudgeOptions, Step, title="Ask the judge"):
    """The judge answers fixed questions, each with a confidence."""

    node: Literal["judge"]
    state: Shown
    out: Questions
    as_: ResultName
    requires: Requires = None


_DESCRIBE = ("Describe each item", "A line that tells the judge what an item is.", "template")


class Pick(JudgeOptions, Step, title="Pick one"):
    """The judge chooses one item from a list."""

    node: Literal["pick"]
    items_path: ItemsPath
    describe: Annotated[Text, about(*_DESCRIBE)]
    instructions: Instructions
    as_: ResultName
    state: OptionalShown = None
    allow_none: Annotated[
        bool, about("May pick none", "The judge may find that no item fits.", alias="allowNone")
    ] = False
    requires: Requires = None


class Keep(Model, title="Keep"):
    path: Annotated[Text, about("Question", "The question whose answer decides.")]
    gte: Annotated[Omittable[Number], about("At least", "The lowest answer that is kept.")] = None


class Sift(JudgeOptions, Step, title="Keep the items that fit"):
    """The judge answers the same questions about each item of a list."""

    node: Literal["sift"]
    items_path: ItemsPath
    out: Questions
    as_: ResultName
    describe: Annotated[Omittable[str], about(*_DESCRIBE)] = None
    state: OptionalShown = None
    keep: Annotated[Omittable[Keep], about("Keep", "Which items to keep. Left out: all.")] = None
    requires: Requires = None
