"""The base of the language's models, and the kinds of field that they share.

Titles and descriptions are shown to people in the editor. `x-role` tells it which control a field
needs where the JSON type does not: a picker for a `path`, chips for a `template`, and so on.
"""

from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetPydanticSchema

from agentrun_web.language.codec import Json, JsonObject

T = TypeVar("T")
Role: TypeAlias = Literal[
    "code",
    "formula",
    "ignored",
    "instructions",
    "key",
    "path",
    "paths",
    "questions",
    "schema",
    "template",
    "tool",
    "value",
    "values",
]
NOT_BLANK = r"\S"


class Model(BaseModel):
    # Building is deferred because each recursive model would otherwise compile the whole language.
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)


def about(title: str, description: str, role: Role | None = None, **options: Any) -> Any:
    extra: JsonObject | None = {"x-role": role} if role else None
    return Field(title=title, description=description, json_schema_extra=extra, **options)


def whole_if_possible(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


# A field that may be left out, and is then None. It may not be written as null.
Omittable: TypeAlias = Annotated[
    T | None, GetPydanticSchema(lambda source, handler: handler(source)["schema"])
]
Text: TypeAlias = Annotated[str, Field(pattern=NOT_BLANK)]
Number: TypeAlias = int | float
Positive: TypeAlias = Annotated[float, Field(gt=0)]
Whole: TypeAlias = Annotated[int, BeforeValidator(whole_if_possible)]
Count: TypeAlias = Annotated[int, Field(ge=1), BeforeValidator(whole_if_possible)]
Formula: TypeAlias = Json

_RESULT_NAME = ("Save as", "The name under which later steps find the result.", "key")
ResultName: TypeAlias = Annotated[Text, about(*_RESULT_NAME, alias="as")]
OptionalResultName: TypeAlias = Annotated[Omittable[Text], about(*_RESULT_NAME, alias="as")]
ResultSchema: TypeAlias = Annotated[
    Text, about("Result fields", "What the result must hold.", "schema")
]
Questions: TypeAlias = Annotated[
    Text, about("Questions", "Each is answered with a confidence.", "questions")
]
Instructions: TypeAlias = Annotated[
    Text, about("Instructions", "What to do, in your own words.", "instructions")
]
ItemsPath: TypeAlias = Annotated[
    Text, about("List", "The list to go through.", "path", alias="itemsPath")
]
Requires: TypeAlias = Annotated[
    Omittable[list[Text]],
    about("Needs", "The step fails if one of these values is missing or blank.", "paths"),
]
_SHOWN = ("Information", "The values that the model sees, by name.", "values")
Shown: TypeAlias = Annotated[JsonObject, about(*_SHOWN, min_length=1)]
OptionalShown: TypeAlias = Annotated[Omittable[JsonObject], about(*_SHOWN)]


class Annotatable(Model):
    metadata: Annotated[
        Omittable[JsonObject], about("Notes", "Anything; a run never reads it.", "ignored")
    ] = None


class Step(Annotatable):
    label: Annotated[str, about("Name", "What this step is called.", min_length=1)]


class JudgeOptions(Model):
    provider: Annotated[
        Omittable[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_:.-]*$")]],
        about("Provider", "Who runs the judge, if not the usual one."),
    ] = None
    model: Annotated[
        Omittable[Text], about("Model", "Which model judges, if not the usual one.")
    ] = None
    evidence: Annotated[
        Omittable[Literal["off", "if_supported", "required"]],
        about("Evidence", "Whether the judge gives evidence for its answers."),
    ] = None
    timeout_ms: Annotated[
        Omittable[Annotated[int, Field(ge=1, le=120_000), BeforeValidator(whole_if_possible)]],
        about("Time limit (milliseconds)", "How long the judge may take.", alias="timeoutMs"),
    ] = None
