"""Steps that reach outside the workflow. Titles and docstrings are shown in the editor."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from agentrun_web.language.codec import JsonObject
from agentrun_web.language.fields import (
    Count,
    Model,
    Omittable,
    Positive,
    Requires,
    ResultName,
    ResultSchema,
    Step,
    Text,
    about,
)
from agentrun_web.language.predicates import Predicate

RetryCause: TypeAlias = Literal[
    "timeout",
    "exit",
    "http_5xx",
    "http_429",
    "connection",
    "effect_timeout",
    "effect_exit",
    "effect_transport",
    "effect_not_granted",
    "effect_produces_missing",
    "effect_path_escape",
    "effect_code_unsafe",
    "effect_unknown_transport",
    "output_invalid",
    "state_invalid",
]
VariableName: TypeAlias = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]


class Retry(Model, title="Try again"):
    attempts: Annotated[Count, about("Attempts", "How many tries in all.")]
    backoff_s: Annotated[
        float, about("Pause (seconds)", "The first pause. Each later one is longer.", ge=0)
    ] = 1
    on: Annotated[
        Omittable[list[RetryCause]], about("After", "The failures that are worth another try.")
    ] = None


class Poll(Model, title="Repeat until ready"):
    until: Annotated[Predicate, about("Ready when", "A condition on the result.")]
    fail_when: Annotated[
        Omittable[Predicate], about("Give up when", "A condition on the result.")
    ] = None
    interval_s: Annotated[float, about("Every (seconds)", "The pause between calls.", ge=0.1)]
    deadline_s: Annotated[Positive, about("For at most (seconds)", "When to give up.")]


class Calling(Step):
    node: Literal["call"]
    as_: ResultName
    deadline_s: Annotated[Positive, about("Time limit (seconds)", "How long one try may take.")]
    retry: Annotated[Omittable[Retry], about("Try again", "What to do if the call fails.")] = None
    poll: Annotated[
        Omittable[Poll], about("Repeat until ready", "Call again until the result is ready.")
    ] = None
    where: Annotated[
        Omittable[Literal["sandbox"]], about("Runs in", "Where the call runs.", "ignored")
    ] = None
    requires: Requires = None


class ToolCall(Calling, title="Use a tool"):
    """Calls a tool and saves its answer."""

    via: Literal["tool"]
    tool: Annotated[Text, about("Tool", "The tool to call.", "tool")]
    args: Annotated[
        Omittable[JsonObject], about("Arguments", "What the tool is given.", "values")
    ] = None
    out: ResultSchema


class ExecutorCall(Calling, title="Run a script"):
    """Runs JavaScript statements on an input, and saves what they return."""

    via: Literal["executor"]
    code: Annotated[Text, about("Script", "JavaScript that returns the result.", "code")]
    input: Annotated[
        Omittable[JsonObject], about("Input", "What the script is given.", "values")
    ] = None
    out: ResultSchema


class ShellCall(Calling, title="Run a command"):
    """Runs a shell command. A server refuses this step."""

    via: Literal["shell"]
    command: Annotated[Text, about("Command", "The command line.", "code")]
    env: Annotated[
        Omittable[dict[VariableName, str]],
        about("Variables", "The command's environment variables.", "values"),
    ] = None
    produces: Annotated[
        Omittable[list[Text]], about("Files made", "The files that the command must leave.")
    ] = None


class FileArtifact(Step, title="Deliver a file"):
    """Ends the workflow with a file that a command made. A server refuses this step."""

    node: Literal["artifact"]
    type: Annotated[Text, about("Type", "The kind of file.")]
    path: Annotated[Text, about("File", "Where the file is.")]
    requires: Requires = None


Call: TypeAlias = ToolCall | ExecutorCall | ShellCall
