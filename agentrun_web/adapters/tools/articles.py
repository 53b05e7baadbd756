"""Reads help articles and cuts them into passages, each `{title, source, text}`."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import PurePath

from agentrun_web.language.codec import JsonObject

MOST_FILE_BYTES = 20 * 2**20
_PASSAGE_CHARACTERS = 1200
_BLOCKS = "address article aside blockquote dd div dl dt figure main ol p pre section table ul"
_TITLE_COLUMNS = ("title", "question", "subject", "topic", "name")

_Section = tuple[str, str, str]
"""A title, the place in the file, and the text."""


class ArticleError(ValueError):
    pass


def read_article(name: str, content: bytes) -> list[JsonObject]:
    path = PurePath(name)
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise ArticleError(f"{name} is not a Markdown, text, HTML, PDF or CSV file.")
    if len(content) > MOST_FILE_BYTES:
        raise ArticleError(f"{name} is larger than {MOST_FILE_BYTES // 2**20} MB.")
    try:
        passages = [
            {"title": title or path.stem, "source": name + place, "text": piece}
            for title, place, text in reader(content)
            for piece in _pieces(text)
        ]
    except ArticleError as error:
        raise ArticleError(f"{name} {error}") from None
    if not passages:
        raise ArticleError(f"{name} has no text in it.")
    return passages


def pdf_pages(content: bytes) -> list[str]:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    try:
        pages = [page.extract_text() for page in PdfReader(io.BytesIO(content)).pages]
    except FileNotDecryptedError:
        raise ArticleError("is locked with a password. Save a copy without one.") from None
    except Exception as error:  # a damaged file makes pypdf raise nearly anything
        raise ArticleError(f"cannot be read as a PDF: {error}") from None
    if not any(page.strip() for page in pages):
        raise ArticleError("has only pictures of text, as a scan does. Run OCR on it first.")
    return [page.encode(errors="replace").decode().replace("\0", "") for page in pages]


def _decoded(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ArticleError(f"is not UTF-8 text (see line {line}). Save it as UTF-8.") from None
    if "\0" in text:
        raise ArticleError("is not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", text)


def _plain(content: bytes) -> Iterator[_Section]:
    yield "", "", _decoded(content)


def _markdown(content: bytes) -> Iterator[_Section]:
    from markdown_it import MarkdownIt

    text = re.sub(r"\A---[ \t]*\n\w+:.*?\n---[ \t]*\n", "", _decoded(content), flags=re.DOTALL)
    lines, title, start = text.split("\n"), "", 0
    tokens = MarkdownIt().disable("inline").parse(text)
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            yield title, "", "\n".join(lines[start : token.map[0]])
            title, start = tokens[at + 1].content, token.map[1]
    yield title, "", "\n".join(lines[start:])


def _html(content: bytes) -> Iterator[_Section]:
    from bs4 import BeautifulSoup
    from bs4.element import CData, NavigableString, Tag

    page = BeautifulSoup(content, "html.parser")
    title = _heading(page.title.get_text()) if page.title else ""
    blocks, pieces = set(_BLOCKS.split()), list[str]()
    pending: list[object] = [page]
    while pending:
        node = pending.pop()
        if type(node) in (NavigableString, CData):
            pieces.append(re.sub(r"[\s\0]+", " ", str(node)))
        elif type(node) is str:
            pieces.append(node)
        elif not isinstance(node, Tag) or node.name in ("title", "nav", "noscript", "template"):
            continue
        elif re.fullmatch("h[1-6]", node.name):
            yield title, "", re.sub(" *\n *", "\n", "".join(pieces))
            title, pieces = _heading(node.get_text()), []
        else:
            start = {"br": "\n", "li": "\n", "tr": "\n", "td": " ", "th": " "}.get(node.name, "")
            edge = "\n\n" if node.name in blocks else ""
            pending += [edge, *reversed(node.contents), edge + start]
    yield title, "", re.sub(" *\n *", "\n", "".join(pieces))


def _heading(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def _pdf(content: bytes) -> Iterator[_Section]:
    for number, text in enumerate(pdf_pages(content), 1):
        yield "", f", page {number}", text


def _table(content: bytes) -> Iterator[_Section]:
    """Each row is an article, whose cells are labelled by the header."""
    rows = _rows(_decoded(content))
    # A title or a note above the header fills only one cell.
    start = next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    header = rows[start][1] if rows else []
    names = [name.lower() for name in header]
    title_at = next((names.index(name) for name in _TITLE_COLUMNS if name in names), None)
    for number, cells in rows[start + 1 :]:
        if any(cells[len(header) :]):
            raise ArticleError(f"has more cells in row {number} than its header has.")
        filled = {at: cell for at, cell in enumerate(cells) if cell}
        title = filled.pop(title_at, "") if title_at is not None else ""
        is_labelled = sum(map(bool, header)) > (1 if title_at is None else 2)
        lines = [
            f"{header[at]}: {cell}" if is_labelled and header[at] else cell
            for at, cell in filled.items()
        ]
        yield title, f", row {number}", "\n".join(lines)


def _rows(text: str) -> list[tuple[int, list[str]]]:
    csv.field_size_limit(MOST_FILE_BYTES)  # one cell may hold a whole article
    if declared := re.match(r"sep=(.)\n", text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(",;\t|", key=lambda mark: _regularity(text[:50_000], mark))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise ArticleError(f"cannot be read as CSV at line {reader.line_num}: {error}.") from None
    return [(number, cells) for number, cells in enumerate(rows, 1) if any(cells)]


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows are as wide as the first that this delimiter splits."""
    widths = [len(row) for row in csv.reader(io.StringIO(sample), delimiter=delimiter)]
    return widths.count(next((width for width in widths if width > 1), -1))


def _pieces(text: str) -> Iterator[str]:
    """Whole paragraphs where they fit, packed up to the length of a passage."""
    piece = ""
    for paragraph in re.split(r"\n\s*\n", text):
        paragraph = "\n".join(line.rstrip() for line in paragraph.strip().split("\n"))
        is_long = len(paragraph) > _PASSAGE_CHARACTERS
        for part in textwrap.wrap(paragraph, _PASSAGE_CHARACTERS) if is_long else [paragraph]:
            if piece and len(piece) + len(part) > _PASSAGE_CHARACTERS:
                yield piece
                piece = ""
            piece = f"{piece}\n\n{part}".strip()
    if piece:
        yield piece


_READERS: dict[str, Callable[[bytes], Iterator[_Section]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _plain,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".csv": _table,
    ".tsv": _table,
}
