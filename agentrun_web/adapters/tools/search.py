"""Knowledge search: BM25 over passages of articles."""

import re
import threading
import unicodedata
from functools import lru_cache

import bm25s
import numpy
import snowballstemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

from agentrun_web.language.codec import JsonObject

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
# Combining marks are not \w, yet Indic and Arabic words are full of them.
_WORD = re.compile(
    f"([{_UNSPACED}]+)|((?:(?![{_UNSPACED}_])[\\w\u064b-\u065f\u0900-\u0963\u0981-\u0dff])+)"
)
_STOPWORDS = frozenset(STOPWORDS_EN_PLUS)
_LONGEST_QUERY = 20_000


class Index:
    """Each passage is `{title, source, text}`."""

    def __init__(self, passages: list[JsonObject], language: str = "english") -> None:
        self._passages = passages
        self._stopwords = _STOPWORDS if language == "english" else frozenset()
        self._stem = lru_cache(maxsize=200_000)(snowballstemmer.stemmer(language).stemWord)
        self._stemming = threading.Lock()  # the stemmer keeps its word in its own fields
        corpus = [self._terms(f"{one['title']} {one['text']}") for one in passages]
        self._ranking = bm25s.BM25() if any(corpus) else None
        if self._ranking:
            self._ranking.index(corpus, show_progress=False)

    def search(self, query: str, limit: int) -> list[JsonObject]:
        terms = self._terms(query[:_LONGEST_QUERY])
        if not terms or not self._ranking:
            return []
        scores = self._ranking.get_scores(terms)
        matches = numpy.flatnonzero(scores)
        best = matches[numpy.argsort(-scores[matches], kind="stable")[:limit]]
        return [self._passages[at] | {"score": round(float(scores[at]), 3)} for at in best]

    def _terms(self, text: str) -> list[str]:
        terms: list[str] = []
        with self._stemming:
            for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
                if unspaced:
                    # These scripts do not mark where words end, so pairs of characters stand in.
                    terms += [unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1))]
                elif word not in self._stopwords:
                    terms.append(self._stem(word))
        return terms
