import asyncio
from contextlib import suppress

from django.http import HttpResponse
from ninja import File, Form, Router, Status, UploadedFile
from pydantic import BaseModel, Field, Json

from agentrun_web.accounts.models import User
from agentrun_web.actions import batching
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import PAGE_SIZE, ApiRequest, page, pooled
from agentrun_web.api.runs import Wait
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.models import MOVING
from agentrun_web.storage.pool import on_pool
from agentrun_web.triggers import batches, results
from agentrun_web.triggers.cells import Mark, Order
from agentrun_web.triggers.models import Batch
from agentrun_web.triggers.rows import Reading
from agentrun_web.triggers.tables import ENCODINGS, LARGEST_SHEET

router = Router()

_LOOK_EVERY_S = 0.1


class HowToRead(BaseModel):
    columns: Json[dict[str, str | None]] | None = Field(
        None, description='As JSON, the column for a field: {"invoice.number": "No."}'
    )
    decimal: Mark | None = None
    dates: Order | None = Field(None, description="Which comes first in 01/02/2026")
    encoding: str = Field("", description=f"UTF-8, unless it is one of {', '.join(ENCODINGS)}")
    sheet: str = ""
    heading_row: int | None = Field(None, ge=1)
    skip_duplicates: bool = Field(False, description="Leave out rows whose reference has run")


@router.post("/workflows/{slug}/batches", **returns(replies.BatchInFull, 201, idempotent=True))
async def start_batch(
    request: ApiRequest, slug: str, file: File[UploadedFile], how: Form[HowToRead], wait: Wait = 0
) -> Status[JsonObject]:
    """A run for each row of a CSV or XLSX file. If any row does not fit, nothing starts."""
    batch = await on_pool(
        batching.start_batch,
        slug,
        file.name or "",
        await on_pool(file.read, LARGEST_SHEET + 1),
        Reading(**dict(how)),
        by=request.auth,
        idempotency_key=request.headers.get("Idempotency-Key", ""),
    )
    return Status(201, await _once_settled(batch.pk, request.auth, wait))


@router.get("/batches", **returns(replies.Page[replies.Batch]))
@pooled
def list_batches(request: ApiRequest, workflow: str = "", before: str = "") -> JsonObject:
    """Newest first."""
    found = batches.visible_batches(request.auth)
    found = found.filter(workflow__slug=workflow) if workflow else found
    found = found.filter(pk__lt=before) if before else found
    return page(request, _briefs(list(found[: PAGE_SIZE + 1])), PAGE_SIZE, "before", "id")


@router.get("/batches/{batch_id}", **returns(replies.BatchInFull))
async def read_batch(request: ApiRequest, batch_id: str, wait: Wait = 0) -> JsonObject:
    """`wait` holds the reply until every row has ended or is waiting."""
    return await _once_settled(batch_id, request.auth, wait)


@router.post("/batches/{batch_id}/cancel", **returns(replies.Count, 202))
@pooled
def cancel_batch(request: ApiRequest, batch_id: str) -> Status[JsonObject]:
    """Cancel the rows that have not ended."""
    return Status(202, {"count": batching.cancel_batch(batch_id, by=request.auth)})


@router.post("/batches/{batch_id}/retry", **returns(replies.Count, 202))
@pooled
def retry_batch(request: ApiRequest, batch_id: str) -> Status[JsonObject]:
    """Up to 1,000 failed rows go on from the step that failed."""
    return Status(202, {"count": batching.retry_batch(batch_id, by=request.auth)})


@router.get("/batches/{batch_id}/results", **returns("*/*"))
@pooled
def download_results(
    request: ApiRequest, batch_id: str, format: results.Format = "csv"
) -> HttpResponse:
    """The original columns, and beside them each row's status and output."""
    return results.download(batch_id, format, by=request.auth)


async def _once_settled(batch_id: str, user: User, wait_s: float) -> JsonObject:
    batch = await on_pool(batches.find_batch, batch_id, by=user)
    moving = batches.runs_of(batch).filter(status__in=MOVING)
    with suppress(TimeoutError):
        async with asyncio.timeout(wait_s):
            while wait_s and await on_pool(moving.exists):
                await asyncio.sleep(_LOOK_EVERY_S)
    runs = batch.rows.order_by("number").values_list("run_id", flat=True)
    return await on_pool(lambda: _briefs([batch])[0] | {"runs": list(runs)})


def _briefs(found: list[Batch]) -> list[JsonObject]:
    return [
        {
            "id": batch.pk,
            "workflow": batch.workflow.slug,
            "name": batch.name,
            "rows": batch.size,
            "counts": counts,
            "createdAt": batch.created_at,
        }
        for batch, counts in batches.counts_of(found)
    ]
