"""Conditions. Each model's title and docstring are shown in the editor."""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias, get_args

from pydantic import Field, TypeAdapter
from typing_extensions import TypeAliasType

from agentrun_web.language.codec import Json
from agentrun_web.language.fields import (
    Formula,
    JudgeOptions,
    Model,
    Number,
    Omittable,
    OptionalShown,
    Text,
    about,
)

Tested: TypeAlias = Annotated[str, about("Value", "The value to test.", "path")]
Limit: TypeAlias = Annotated[Number, about("Number", "The number to compare it with.")]
Parts: TypeAlias = Annotated[
    list["Predicate"], about("Conditions", "The conditions to combine.", min_length=1)
]


class FieldEquals(Model, title="Is exactly"):
    """A value is this text, number, yes or no."""

    predicate: Literal["field_equals"]
    path: Tested
    value: Annotated[str | bool | Number | None, about("Equals", "What the value must be.")]


class FieldTrue(Model, title="Is yes"):
    """A yes-or-no value is yes."""

    predicate: Literal["field_true"]
    path: Tested


class In(Model, title="Is one of"):
    """A value is among those listed."""

    predicate: Literal["in"]
    path: Tested
    values: Annotated[
        list[str | bool | Number], about("Choices", "What the value may be.", min_length=1)
    ]


class CountGte(Model, title="Has at least"):
    """A list has this many items or more."""

    predicate: Literal["count_gte"]
    path: Tested
    n: Limit


class Gte(Model, title="Is at least"):
    """A number is this or higher. A missing number is not."""

    predicate: Literal["gte"]
    path: Tested
    n: Limit


class Lt(Model, title="Is under"):
    """A number is lower than this. A missing number is not."""

    predicate: Literal["lt"]
    path: Tested
    n: Limit


class Empty(Model, title="Is empty"):
    """A value is missing, empty text or an empty list."""

    predicate: Literal["empty"]
    path: Tested


class NoNewItems(Model, title="Has nothing new"):
    """A value is missing, empty, zero or no."""

    predicate: Literal["no_new_items"]
    key: Tested


class FieldType(Model, title="Is of a kind"):
    """A value is present and of this kind."""

    predicate: Literal["field_type"]
    path: Tested
    type: Annotated[
        Literal["number", "string", "boolean", "array", "object", "null"],
        about("Kind", "The kind of value."),
    ]


class Not(Model, title="Not"):
    """Another condition does not hold."""

    predicate: Literal["not"]
    of: Annotated["Predicate", about("Condition", "The condition to turn around.")]


class QuoteMissing(Model, title="A quote is not in its sources"):
    """Some quotation cannot be found in the pages that it should come from."""

    predicate: Literal["quote_missing"]
    path: Annotated[Text, about("Quotes", "The list of quotations.", "path")]
    pages: Annotated[
        list[Text], about("Sources", "The values to search for them.", "paths", min_length=1)
    ]
    field: Annotated[
        Omittable[Text], about("Quote field", "Where each item of the list holds its quotation.")
    ] = None


class AskCriteria(Model, title="What counts"):
    true: Annotated[Omittable[str], about("Yes means", "When to answer yes.")] = None
    false: Annotated[Omittable[str], about("No means", "When to answer no.")] = None


class Ask(JudgeOptions, title="The judge says yes"):
    """The judge answers a question with yes, surely enough."""

    predicate: Literal["ask"]
    instructions: Annotated[Text, about("Question", "A yes-or-no question.", "instructions")]
    state: OptionalShown = None
    criteria: Annotated[Omittable[AskCriteria], about("What counts", "What yes and no mean.")] = (
        None
    )
    gte: Annotated[
        float, about("Chance of yes", "How likely yes must be, over 0.5.", gt=0.5, le=1)
    ] = 0.6


class All(Model, title="All of"):
    """Every one of several conditions holds."""

    predicate: Literal["all"]
    of: Parts


class Any(Model, title="Any of"):
    """At least one of several conditions holds."""

    predicate: Literal["any"]
    of: Parts


class Compare(Model, title="Compare"):
    """Two values or formulas compare this way. A missing value fails the step."""

    predicate: Literal["compare"]
    left: Annotated[Formula, about("Value", "What to compare.", "formula")]
    op: Annotated[
        Literal["=", "!=", "<", "<=", ">", ">=", "contains", "starts_with"],
        about("Comparison", "How to compare them."),
    ]
    right: Annotated[Formula, about("With", "What to compare it with.", "formula")]


AnyPredicate: TypeAlias = (
    FieldEquals | FieldTrue | In | CountGte | Gte | Lt | Empty | NoNewItems | FieldType
    | Not | QuoteMissing | Ask | All | Any | Compare
)  # fmt: skip

if TYPE_CHECKING:
    Predicate: TypeAlias = AnyPredicate
else:
    Predicate = TypeAliasType(
        "Predicate", Annotated[AnyPredicate, Field(discriminator="predicate")]
    )

PREDICATES: dict[str, type[AnyPredicate]] = {
    get_args(model.__annotations__["predicate"])[0]: model for model in get_args(AnyPredicate)
}


@cache
def _adapter() -> TypeAdapter[Predicate]:
    return TypeAdapter(Predicate)


def parse_predicate(written: Json) -> Predicate:
    return _adapter().validate_python(written)
