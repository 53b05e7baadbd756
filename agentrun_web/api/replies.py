"""The replies, for the OpenAPI document. Tests hold the endpoints to them; requests do not pay."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from agentrun_web.reviews.models import ReviewStatus, ReviewType
from agentrun_web.runs.models import Status as RunStatus
from agentrun_web.triggers.models import Fate, Missed, Occasion, Signing
from agentrun_web.workflows.models import ProposalStatus

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The address of the following page")


class Issue(BaseModel):
    path: str = Field(description="A JSON Pointer to what is wrong")
    code: str
    message: str
    row: int | None = None
    column: str | None = None


class Problem(BaseModel):
    """RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    issues: list[Issue] = []


class Count(BaseModel):
    count: int


class Caller(BaseModel):
    name: str
    roles: list[str]
    onlyWorkflows: list[str] | None


class Reference(BaseModel):
    pattern: str
    unique: bool


class Workflow(BaseModel):
    slug: str
    title: str
    description: str
    version: int | None = Field(description="The latest published one")
    archived: bool
    needsSecondApprover: bool
    reference: Reference
    createdAt: datetime


class WorkflowInFull(Workflow):
    inputSchema: dict[str, Any] | None
    retentionDays: int | None
    mcpDescription: str | None = Field(description="Set if agents may call it")


class Published(BaseModel):
    slug: str
    version: int | None = Field(description="Null until a second person approves it")
    proposal: int | None = None


class Version(Published):
    note: str
    createdBy: str | None
    createdAt: datetime
    document: Any = None


class Draft(BaseModel):
    document: Any
    revision: int
    base: int = Field(description="The version that it began from")


class Checked(BaseModel):
    ok: bool
    issues: list[Issue]
    warnings: list[Issue]


class Change(BaseModel):
    label: str
    marks: list[Literal["added", "removed", "changed", "moved"]]
    before: str | None
    after: str | None
    fields: list[dict[str, str | None]]


class Proposal(BaseModel):
    id: int
    workflow: str
    status: ProposalStatus
    version: int | None
    proposedBy: str | None
    decidedBy: str | None
    reason: str
    document: Any


class Figures(BaseModel):
    runs: int
    statuses: dict[str, int]
    failingSteps: dict[str, int]
    meanSeconds: float
    costUsd: float


class Backtest(BaseModel):
    id: str
    status: str
    runs: int
    same: int
    changed: int
    needs_live: int


class Difference(BaseModel):
    run: str
    likeness: str
    reason: str


class Run(BaseModel):
    id: str
    workflow: str
    version: int | None = Field(description="Null for a test of a draft")
    reference: str | None
    status: RunStatus
    outcome: str | None
    test: bool
    createdAt: datetime
    finishedAt: datetime | None
    input: Any
    output: Any
    error: dict[str, Any] | None


class Event(BaseModel):
    seq: int
    at: datetime
    type: str
    label: str
    executionPath: str
    detail: dict[str, Any]


class Erased(BaseModel):
    erased: int


class Review(BaseModel):
    id: str
    run: str
    workflow: str
    reference: str | None
    type: ReviewType
    kind: str
    label: str
    summary: str
    executionPath: str
    status: ReviewStatus
    revision: int
    test: bool
    queue: str
    priority: int
    approvals: int
    dueAt: datetime | None
    claimedBy: str | None
    openedAt: datetime
    decidedAt: datetime | None
    decidedBy: str | None


class ReviewInFull(Review):
    shown: dict[str, Any]
    answer: Any
    approvedBy: list[str]
    notes: list[dict[str, Any]]


class Undecided(BaseModel):
    refused: dict[str, str] = Field(description="Why a review was not decided, by its id")


class Signal(BaseModel):
    id: str
    run: str | None


class Tool(BaseModel):
    name: str
    safety: str
    revision: int


class ToolSignature(BaseModel):
    name: str
    argsSchema: dict[str, Any] | None
    resultSchema: dict[str, Any] | None
    readOnly: bool


class File(BaseModel):
    file: str
    name: str
    type: str
    bytes: int


class AuditEntry(BaseModel):
    id: int
    at: datetime
    actor: str
    action: str
    subject: str
    detail: dict[str, Any]


class Batch(BaseModel):
    id: str
    workflow: str
    name: str
    rows: int
    counts: dict[RunStatus, int]
    createdAt: datetime


class BatchInFull(Batch):
    runs: list[str] = Field(description="In the order of the rows")


class _Trigger(BaseModel):
    id: str
    workflow: str
    name: str
    on: bool
    owner: str


class Webhook(_Trigger):
    url: str | None = Field(description="Shown only to those who may start runs")
    signing: Signing
    signatureHeader: str
    signalKey: str
    mapping: dict[str, str]
    idPath: str
    allowsRepeats: bool


class Delivery(BaseModel):
    status: Fate
    at: datetime
    run: str | None
    problem: str | None


class Schedule(_Trigger):
    cron: str
    zone: str
    input: Any
    missed: Missed
    nextTimes: list[datetime]
    lastAt: datetime | None
    lastRun: str | None
    problem: str | None


class Times(BaseModel):
    nextTimes: list[datetime]


class Receiver(BaseModel):
    id: str
    name: str
    url: str | None = Field(description="Shown only to admins, since it may hold a key")
    secret: str | None = Field(None, description="Shown once, when it is new")


class Callback(BaseModel):
    receiver: str
    on: Occasion


class Message(BaseModel):
    id: str
    run: str
    receiver: str
    type: Occasion
    status: Literal["pending", "delivered", "failed"]
    attempts: int
    sendAt: datetime | None
    triedAt: datetime | None
    problem: str | None
