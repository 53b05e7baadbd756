"""A spreadsheet waits here between its upload and the confirmation of its columns."""

from datetime import timedelta

from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.refusals import NotFound
from agentrun_web.storage.writer import write
from agentrun_web.triggers.models import Sheet
from agentrun_web.workflows.models import Workflow

_KEPT_FOR = timedelta(hours=2)


def file_name(name: str) -> str:
    return "".join(filter(str.isprintable, name))[-200:] or "batch"


def keep_sheet(workflow: Workflow, name: str, content: bytes, *, by: User) -> Sheet:
    require(by, Right.START)
    sheet = Sheet(workflow=workflow, by=by, name=file_name(name), content=content)
    sheet.expires_at = timezone.now() + _KEPT_FOR
    write(sheet.save)
    return sheet


def find_sheet(sheet_id: str, workflow: Workflow, *, by: User) -> Sheet:
    if sheet := Sheet.objects.filter(pk=sheet_id, workflow=workflow, by=by).first():
        return sheet
    raise NotFound("This upload is no longer here. Upload the file again.")


def drop_unused_sheets() -> None:
    unused = Sheet.objects.filter(expires_at__lt=timezone.now())
    if unused.exists():
        write(unused.delete)
