from django.http import HttpResponse
from ninja import File, Router, Status, UploadedFile

from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, pooled
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.downloads import file_response
from agentrun_web.runs.files import LARGEST_FILE, file_of, upload
from agentrun_web.runs.reading import find_run

router = Router()


@router.post("/files", **returns(replies.File, 201))
@pooled
def upload_file(request: ApiRequest, file: File[UploadedFile]) -> Status[JsonObject]:
    """The reply is a file value. Put it in a run's input or a signal within a day."""
    return Status(201, upload(file.name or "", file.read(LARGEST_FILE + 1), by=request.auth))


@router.get("/runs/{run_id}/files/{digest}", **returns("*/*"))
@pooled
def read_file(request: ApiRequest, run_id: str, digest: str) -> HttpResponse:
    return file_response(file_of(find_run(run_id, by=request.auth).pk, digest))
