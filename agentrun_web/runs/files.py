"""Uploaded files. An upload waits for a run, which then holds it once, whatever refers to it."""

import hashlib
from datetime import timedelta

from django.utils import timezone

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.accounts.models import User
from agentrun_web.adapters.attachments import Attachment, media_type
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.files import files_in
from agentrun_web.refusals import NotFound, invalid
from agentrun_web.runs.models import File
from agentrun_web.storage.writer import write

LARGEST_FILE = 20 * 2**20
UPLOAD_LASTS = timedelta(hours=24)


def upload(name: str, content: bytes, *, by: User) -> JsonObject:
    """Returns the file value. `content` may be cut off one byte past the limit."""
    if not may(by, Right.REVIEW):
        require(by, Right.START)
    name = "".join(filter(str.isprintable, name))[-200:] or "file"
    if not 0 < len(content) <= LARGEST_FILE:
        problem = f"is larger than {LARGEST_FILE // 2**20} MB" if content else "is empty"
        raise invalid("/file", f'"{name}" {problem}.', "FILE_INVALID")
    digest, kind = hashlib.sha256(content).hexdigest(), media_type(name, content)
    expires_at = timezone.now() + UPLOAD_LASTS
    write(
        File(
            digest=digest,
            name=name,
            type=kind,
            content=content,
            by=by.username,
            expires_at=expires_at,
        ).save
    )
    return {"file": digest, "name": name, "type": kind, "bytes": len(content)}


def require_uploaded(value: Json, pointer: str, by: str) -> None:
    for place, file in files_in(value, pointer):
        if not File.objects.filter(digest=file["file"][:64], by=by).exists():
            message = (
                "You have uploaded no such file, or it has waited over a day. Upload it again."
            )
            raise invalid(place, message, "FILE_UNKNOWN")


def keep_uploads(value: Json, by: str) -> None:
    """For a signal, which may wait for its run for any length of time."""
    for digest in _digests(value):
        File.objects.filter(digest=digest, by=by, run=None).update(expires_at=None)


def attach(run_id: str, value: Json, by: str) -> None:
    """Call it inside a write. The run takes the upload, or a copy if another run has taken it."""
    for digest in _digests(value):
        if File.objects.filter(run_id=run_id, digest=digest).exists():
            File.objects.filter(digest=digest, by=by, run=None).exclude(expires_at=None).delete()
        elif (
            waiting := File.objects.filter(digest=digest, by=by, run=None).values_list("pk").first()
        ):
            File.objects.filter(pk=waiting[0]).update(run_id=run_id, expires_at=None)
        elif taken := File.objects.filter(digest=digest, by=by).first():
            _copy(taken, run_id)


def copy_files(source_id: str, run_id: str) -> None:
    for file in File.objects.filter(run_id=source_id):
        _copy(file, run_id)


def _copy(file: File, run_id: str) -> None:
    file.pk, file.run_id = None, run_id
    file.save()


def _digests(value: Json) -> set[str]:
    return {file["file"][:64] for _, file in files_in(value)}


def file_of(run_id: str, digest: str) -> File:
    if file := File.objects.filter(run_id=run_id, digest=digest).first():
        return file
    raise NotFound("This run has no such file. It may have been erased.")


def attachments_in(run_id: str, value: Json) -> dict[str, Attachment]:
    attachments = {}
    for _, file in files_in(value):
        stored = File.objects.filter(run_id=run_id, digest=file["file"][:64]).first()
        if stored is None:
            raise Failure(
                "file_missing", f'This run holds no file "{file["name"]}".', item_failure=True
            )
        attachments[file["file"]] = Attachment(stored.name, stored.type, bytes(stored.content))
    return attachments


def drop_unused_uploads() -> None:
    unused = File.objects.filter(run=None, expires_at__lt=timezone.now())
    if unused.exists():
        write(unused.delete)
