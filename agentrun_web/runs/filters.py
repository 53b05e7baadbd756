"""The run list's filters, read from the parameters of an address."""

from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from pydantic import BaseModel, Field, ValidationError

from agentrun_web.refusals import Invalid, issue
from agentrun_web.runs import search
from agentrun_web.runs.models import Run, Status

_Day = Annotated[date, Field(ge=date(1970, 1, 2), le=date(9000, 1, 1))]
_COLUMNS = {
    "workflow": "workflow__slug",
    "version": "version__number",
    "status": "status",
    "outcome": "outcome",
    "reference": "reference",
    "batch": "batch_row__batch_id",
    "trigger": "trigger",
    "failed_step": "failed_step",
}


class Filters(BaseModel):
    """A run must pass all that are set."""

    q: str | None = Field(None, description="Words that the input or output must all hold")
    workflow: str | None = None
    version: int | None = Field(None, ge=1, lt=2**31)
    status: Status | None = None
    outcome: str | None = None
    reference: str | None = None
    batch: str | None = None
    since: _Day | None = Field(None, description="The first day on which it may have started")
    until: _Day | None = Field(None, description="The last day on which it may have started")
    zone: ZoneInfo | None = Field(None, description="The time zone of those days; UTC if unset")
    trigger: str | None = None
    reviewer: str | None = Field(None, description="Someone who decided one of its reviews")
    failed_step: str | None = None
    tests: Literal["only", "none"] | None = None

    @classmethod
    def parse(cls, parameters: Mapping[str, object]) -> "Filters":
        given = {name: value for name in cls.model_fields if (value := parameters.get(name))}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise Invalid(
                issue("", f'The filter "{one["loc"][0]}" does not fit. {one["msg"]}.')
                for one in error.errors()
            ) from None

    def given(self) -> dict[str, str]:
        """As parameters again."""
        return {name: str(value) for name, value in self if value is not None}

    def apply(self, runs: QuerySet[Run]) -> QuerySet[Run]:
        given = self.given()
        runs = runs.filter(**{_COLUMNS[name]: given[name] for name in _COLUMNS if name in given})
        zone = self.zone or ZoneInfo("UTC")
        if self.since:
            runs = runs.filter(created_at__gte=datetime.combine(self.since, time.min, zone))
        if self.until:
            runs = runs.filter(created_at__lte=datetime.combine(self.until, time.max, zone))
        if self.tests:
            runs = runs.filter(is_test=self.tests == "only")
        if self.reviewer:
            decided = Run.objects.filter(reviews__decided_by__username=self.reviewer)
            runs = runs.filter(pk__in=decided.values("pk"))
        return search.matching(runs, self.q or "")
