"""Every kind of node. Those that hold other nodes are defined here, with the document.

Titles and docstrings are shown in the editor.
"""

from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias, Union

from pydantic import BeforeValidator, Discriminator, Tag
from typing_extensions import TypeAliasType

from agentrun_web.language.call_steps import Call, ExecutorCall, FileArtifact, ShellCall, ToolCall
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.fields import (
    Annotatable,
    Count,
    Instructions,
    ItemsPath,
    JudgeOptions,
    Model,
    Omittable,
    OptionalResultName,
    Requires,
    ResultName,
    ResultSchema,
    Shown,
    Step,
    Text,
    about,
    whole_if_possible,
)
from agentrun_web.language.model_steps import (
    Agent,
    Decide,
    Extract,
    Judge,
    Pick,
    ProseArtifact,
    Report,
    Sift,
)
from agentrun_web.language.plain_steps import Code, Compute, Escalate, Set, Stop, Wait
from agentrun_web.language.predicates import Predicate

__all__ = [
    "Agent", "Call", "Chain", "Code", "Compute", "Decide", "Document", "Escalate", "ExecutorCall",
    "Extract", "FileArtifact", "If", "Judge", "JudgedRoute", "Loop", "Map", "Node", "Parallel",
    "Pick", "ProseArtifact", "Report", "Set", "ShellCall", "Sift", "Stop", "ToolCall", "Try",
    "ValueRoute", "Wait", "Workflow",
]  # fmt: skip

Body: TypeAlias = Annotated["Node", about("Steps", "What runs here.")]


class Chain(Annotatable, title="Steps in order"):
    """Runs steps one after another."""

    node: Literal["chain"]
    steps: Annotated[list["Node"], about("Steps", "The steps, first to last.", min_length=1)]


class If(Step, title="If"):
    """Takes one way if a condition holds, and otherwise the other."""

    node: Literal["if"]
    when: Annotated[Predicate, about("Condition", "What decides.")]
    then: Annotated["Node", about("Then", "What runs if it holds.")]
    else_: Annotated[
        Omittable["Node"], about("Otherwise", "What runs if it does not.", alias="else")
    ] = None


class Try(Step, title="Handle a failure"):
    """Runs some steps, and others instead if they fail."""

    node: Literal["try"]
    body: Body
    else_: Annotated["Node", about("If that fails", "What runs instead.", alias="else")]
    as_: Annotated[
        Text, about("Save the failure as", "The name for what went wrong.", "key", alias="as")
    ]


class ValueBranch(Model, title="Branch"):
    body: Body


class JudgedBranch(Model, title="Branch"):
    criteria: Annotated[Omittable[str], about("Choose when", "When this branch is right.")] = None
    body: Body


class Unsure(Model, title="When unsure"):
    branch: Annotated[Text, about("Take", "The branch to take when the judge is unsure.")]
    gte: Annotated[float, about("Confidence needed", "Less than this is unsure.", gt=0, le=1)]


class JudgedRoute(JudgeOptions, Step, title="Let the judge choose a way"):
    """The judge chooses one of several branches."""

    node: Literal["route"]
    state: Shown
    instructions: Instructions
    branches: Annotated[
        dict[str, JudgedBranch], about("Branches", "The ways on.", min_length=2, max_length=240)
    ]
    unsure: Annotated[Omittable[Unsure], about("When unsure", "A safe way to take.")] = None
    as_: OptionalResultName = None
    requires: Requires = None


class ValueRoute(Step, title="Choose a way by value"):
    """Takes the branch that a value names."""

    node: Literal["route"]
    value_path: Annotated[
        Text, about("Value", "The text that names a branch.", "path", alias="valuePath")
    ]
    branches: Annotated[dict[str, ValueBranch], about("Branches", "The ways on.", min_length=2)]
    otherwise: Annotated[
        Omittable[str], about("Otherwise", "The branch to take for any other value.")
    ] = None
    as_: OptionalResultName = None
    requires: Requires = None


class Map(Step, title="For each"):
    """Runs the same steps for each item of a list, and collects the results."""

    node: Literal["map"]
    items_path: ItemsPath
    body: Body
    as_: ResultName
    result_path: Annotated[
        Omittable[Text],
        about("Collect", "The value to keep from each item.", "path", alias="resultPath"),
    ] = None
    max_concurrency: Annotated[
        Count, about("At once", "How many items run together.", alias="maxConcurrency")
    ] = 4
    on_item_failure: Annotated[
        Literal["stop", "collect"],
        about("If an item fails", "Stop, or note it and go on.", alias="onItemFailure"),
    ] = "stop"
    failed_as: Annotated[
        Omittable[Text],
        about("Save failures as", "The name for the list of failures.", "key", alias="failedAs"),
    ] = None


class Parallel(Step, title="At the same time"):
    """Runs several branches at once, and goes on when all have finished."""

    node: Literal["parallel"]
    branches: Annotated[list["Node"], about("Branches", "What runs side by side.", min_length=2)]


class Loop(Step, title="Repeat"):
    """Repeats steps until a condition holds, up to a limit."""

    node: Literal["loop"]
    body: Body
    until: Annotated[Predicate, about("Until", "Tested after each turn.")]
    max_iters: Annotated[Count, about("At most", "The most turns to take.", alias="maxIters")]
    expect_iters: Annotated[
        Omittable[Count], about("Usual turns", "A note; it has no effect.", "ignored")
    ] = None


class Workflow(Step, title="Run another workflow"):
    """Runs a whole workflow as one step."""

    node: Literal["workflow"]
    workflow: Annotated["Document", about("Workflow", "The workflow to run.")]
    input: Annotated[JsonObject, about("Input", "What it is given.", "values")]
    out: ResultSchema
    as_: ResultName


class Input(Model, title="Input"):
    schema_id: Annotated[
        Text, about("Input fields", "What a run must be given.", "schema", alias="schemaId")
    ]


class Output(Model, title="Output"):
    schema_id: Annotated[
        Text, about("Output fields", "What the result must hold.", "schema", alias="schemaId")
    ]
    path: Annotated[
        Omittable[Text], about("Result", "The value to return. Left out: all of them.", "path")
    ] = None


class Document(Model, title="Workflow"):
    """An AgentRun workflow, format 2."""

    json_schema: Annotated[
        Omittable[str],
        about("JSON Schema", "For completion in a text editor.", "ignored", alias="$schema"),
    ] = None
    v: Annotated[
        Literal[2], BeforeValidator(whole_if_possible), about("Format", "Always 2.", "ignored")
    ]
    name: Annotated[Text, about("Name", "What this workflow is called.")]
    schemas: Annotated[dict[str, JsonObject], about("Schemas", "JSON Schemas, by id.")]
    input: Annotated[Omittable[Input], about("Input", "What a run starts with.")] = None
    output: Annotated[Output, about("Output", "What a run returns.")]
    root: Body


_ONE_FORM: dict[str, type[Annotatable]] = {
    "agent": Agent, "chain": Chain, "code": Code, "compute": Compute, "decide": Decide,
    "escalate": Escalate, "extract": Extract, "if": If, "judge": Judge, "loop": Loop, "map": Map,
    "parallel": Parallel, "pick": Pick, "report": Report, "set": Set, "sift": Sift, "stop": Stop,
    "try": Try, "wait": Wait, "workflow": Workflow,
}  # fmt: skip
_TRANSPORTS: dict[str, type[Annotatable]] = {
    "tool": ToolCall,
    "executor": ExecutorCall,
    "shell": ShellCall,
}
NODE_KINDS = sorted([*_ONE_FORM, "artifact", "call", "route"])


def model_of(written: object) -> type[Annotatable] | None:
    """The model for a node as written, or None if its kind or transport is unknown."""
    match written:
        case {"node": "call", "via": str(via)}:
            return _TRANSPORTS.get(via)
        case {"node": "route", "valuePath": _}:
            return ValueRoute
        case {"node": "route"}:
            return JudgedRoute
        case {"node": "artifact", "type": "markdown" | "report"}:
            return ProseArtifact
        case {"node": "artifact"}:
            return FileArtifact
        case {"node": str(kind)}:
            return _ONE_FORM.get(kind)
    return None


def _tag(node: object) -> str | None:
    model = type(node) if isinstance(node, Annotatable) else model_of(node)
    return model.__name__ if model else None


AnyNode: TypeAlias = (
    Chain | If | Try | JudgedRoute | ValueRoute | Map | Parallel | Loop | Workflow
    | Agent | Decide | Extract | Report | ProseArtifact | Judge | Pick | Sift
    | ToolCall | ExecutorCall | ShellCall | FileArtifact
    | Code | Set | Compute | Wait | Stop | Escalate
)  # fmt: skip

if TYPE_CHECKING:
    Node: TypeAlias = AnyNode
else:
    _TAGGED = tuple(Annotated[model, Tag(model.__name__)] for model in AnyNode.__args__)
    # A named alias is compiled once, and is one definition in the JSON Schema.
    Node = TypeAliasType("Node", Annotated[Union[_TAGGED], Discriminator(_tag)])  # noqa: UP007
