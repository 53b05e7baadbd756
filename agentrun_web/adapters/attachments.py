"""A file's content, as a model can take it."""

import mimetypes
from dataclasses import dataclass, field
from functools import cached_property

from agentrun_web.adapters.tools.articles import ArticleError, pdf_pages
from agentrun_web.language.failures import Failure

PDF = "application/pdf"
_SIGNATURES = {
    b"%PDF-": PDF,
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}
IMAGES = {"image/png", "image/jpeg", "image/gif", "image/webp"}


def media_type(name: str, content: bytes) -> str:
    """A name alone never makes a file a PDF or an image, since those are shown in the page."""
    if content[:4] + content[8:12] == b"RIFFWEBP":
        return "image/webp"
    for signature, kind in _SIGNATURES.items():
        if content.startswith(signature):
            return kind
    claimed = mimetypes.guess_type(name)[0]
    return "application/octet-stream" if claimed in (None, PDF, *IMAGES) else str(claimed)


@dataclass
class Attachment:
    name: str
    type: str
    content: bytes = field(repr=False)

    @cached_property
    def text(self) -> str:
        """It may take a while: read it on a thread."""
        try:
            return (
                "\n\n".join(pdf_pages(self.content))
                if self.type == PDF
                else self.content.decode("utf-8-sig")
            )
        except ArticleError as error:
            why = str(error)
        except UnicodeDecodeError:
            why = "is a picture." if self.type in IMAGES else "is neither a PDF nor UTF-8 text."
        message = f'This model reads only text, and "{self.name}" {why}'
        raise Failure("file_unreadable", message, item_failure=True)
