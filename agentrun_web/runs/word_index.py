"""A full-text index of three-character runs, which narrows a search to the texts worth reading.

It needs no word breaks, so it serves every script. Call what changes it inside a write.
On Postgres it is a pg_trgm index, which the database keeps up to date itself.
"""

import re
from collections.abc import Iterable
from functools import partial

from django.conf import settings
from django.db import connection
from django.db.models.expressions import RawSQL

from agentrun_web.storage.statements import execute
from agentrun_web.storage.writer import write

_MOST_CANDIDATES = 4000
_MOST_TRIGRAMS = 60
_PAGES_PER_WRITE = 100
_HITS = "SELECT rowid FROM runs_words WHERE runs_words MATCH %s"
_NOT_INDEXED_YET = "SELECT id FROM runs_searchtext WHERE NOT catalogued"
# Chinese, Japanese and Korean words are often shorter than three characters. Spaces lengthen them.
_BESIDE_WIDE_CHARACTERS = re.compile(r"(?=[^\0-\u2e7f])|(?<=[^\0-\u2e7f])")


def add(texts: Iterable[tuple[int, str]]) -> None:
    _for_each("INSERT INTO runs_words (rowid, text) VALUES (%s, %s)", texts)


def remove(texts: Iterable[tuple[int, str]]) -> None:
    """The texts must be those that were added. Their traces stay on disk until `compact`."""
    _for_each("INSERT INTO runs_words (runs_words, rowid, text) VALUES ('delete', %s, %s)", texts)


def rebuild(texts: Iterable[tuple[int, str]]) -> None:
    """Only for SQLite."""
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO runs_words (runs_words) VALUES ('delete-all')")
    for text in texts:
        add([text])


def compact() -> None:
    """Rewrite the index, in many writes so that runs go on meanwhile. Call it outside any."""
    if not settings.ON_POSTGRES:
        pages = -_PAGES_PER_WRITE  # negative begins a merge of everything, and positive goes on
        while write(partial(_merge, pages)):
            pages = _PAGES_PER_WRITE


def _merge(pages: int) -> bool:
    """Whether there was anything to do, which FTS5 tells by changing more than one row."""
    before: int = connection.connection.total_changes
    execute("INSERT INTO runs_words (runs_words, rank) VALUES ('merge', %s)", [pages])
    return bool(connection.connection.total_changes - before > 1)


def candidates(words: list[str]) -> RawSQL | None:
    """The ids of the texts that may hold all the words, or None if those are many."""
    query = _in_postgres(words) if settings.ON_POSTGRES else _in_sqlite(words)
    if query is None:
        return None
    hits, parameters = query
    with connection.cursor() as cursor:
        cursor.execute(f"{hits} LIMIT 1 OFFSET {_MOST_CANDIDATES}", parameters)
        if cursor.fetchone():
            return None
    return RawSQL(f"{hits} UNION ALL {_NOT_INDEXED_YET}", parameters)


def _in_postgres(words: list[str]) -> tuple[str, list[str]] | None:
    patterns = [f"%{connection.ops.prep_for_like_query(word)}%" for word in words if len(word) > 2]
    hits = "SELECT id FROM runs_searchtext WHERE catalogued" + " AND text LIKE %s" * len(patterns)
    return (hits, patterns) if patterns else None


def _in_sqlite(words: list[str]) -> tuple[str, list[str]] | None:
    trigrams = dict.fromkeys(
        spaced[start : start + 3].replace('"', '""')
        for spaced in map(_spaced, words)
        for start in range(len(spaced) - 2)
    )
    if not trigrams:
        return None
    expression = " ".join(f'"{trigram}"' for trigram in list(trigrams)[:_MOST_TRIGRAMS])
    return _HITS, [expression]


def _for_each(statement: str, texts: Iterable[tuple[int, str]]) -> None:
    if settings.ON_POSTGRES:
        return
    with connection.cursor() as cursor:
        cursor.executemany(statement, [(row, _spaced(text)) for row, text in texts])


def _spaced(text: str) -> str:
    return text if text.isascii() else _BESIDE_WIDE_CHARACTERS.sub(" ", text)
