"""Finding runs by the words in their input and output."""

import unicodedata
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from agentrun_web.language.codec import Json
from agentrun_web.language.files import is_file
from agentrun_web.runs import word_index
from agentrun_web.runs.models import Run, SearchText
from agentrun_web.storage.statements import AS_TIME, insert_rows, with_rows

SEARCHED_CHARACTERS = 100_000
_TITLE_CHARACTERS = 140
_ADD_WORDS = f"""
    WITH more (id, words, finished_at) AS (VALUES %rows)
    UPDATE runs_searchtext SET text = text || more.words, finished_at = more.finished_at{AS_TIME}
    FROM more WHERE run_id = more.id
"""


def title_of(run_input: Json) -> str:
    """The start of the input's first values, by which a person knows the run in a list."""
    title = " ".join(_leading_text(run_input, " · ", 2 * _TITLE_CHARACTERS).split())
    return title if len(title) <= _TITLE_CHARACTERS else title[: _TITLE_CHARACTERS - 1] + "…"


def searchable(value: Json) -> str:
    return _fold(_leading_text(value, "\n", SEARCHED_CHARACTERS))


def index_inputs(texts: list[tuple[str, str]]) -> None:
    """Each is a run's id and what is `searchable` in its input."""
    insert_rows("runs_searchtext", "run_id, text, catalogued", [(*one, False) for one in texts])


def index_outputs(texts: list[tuple[str, str]], finished_at: object) -> None:
    """For runs that have finished. `finished_at` is as the database takes it."""
    with_rows(_ADD_WORDS, [(run, words and "\n" + words, finished_at) for run, words in texts])


def words_of(query: str) -> list[str]:
    return [word[:1000] for word in _fold(query).split()[:20]]


def matching(runs: QuerySet[Run], query: str) -> QuerySet[Run]:
    """The runs that hold every word of the query, in any letter case."""
    if not (words := words_of(query)):
        return runs
    texts = SearchText.objects.filter(*(Q(text__contains=word) for word in words))
    if few := word_index.candidates(words):
        return runs.filter(pk__in=texts.filter(pk__in=few).values("run_id"))
    # Words so common that reading the newest runs first soon fills a page.
    return runs.filter(Exists(texts.filter(run_id=OuterRef("pk"))))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\0", " ")


def _leading_text(value: Json, separator: str, most: int) -> str:
    pieces: list[str] = []
    _collect([value], pieces, most, len(separator))
    return separator.join(pieces).replace("\0", " ")


def _collect(values: Iterable[Json], pieces: list[str], room: int, gap: int) -> int:
    """Returns the room that is left."""
    for value in values:
        if isinstance(value, dict):
            room = _collect(
                [value["name"]] if is_file(value) else value.values(), pieces, room, gap
            )
        elif isinstance(value, list):
            room = _collect(value, pieces, room, gap)
        elif value not in (None, "") and not isinstance(value, bool):
            pieces.append(piece := str(value)[:room])
            room -= len(piece) + gap
        if room <= 0:
            break
    return room
