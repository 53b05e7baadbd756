"""Appending to a run's journal.

Appending only seals an event in memory. A committer then stores the new events of all its runs in
one transaction: at once when somebody waits for that, and otherwise within milliseconds.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from agentrun_web.interpreter.requests import Place
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs import chain
from agentrun_web.runs.batches import (
    Batch,
    Closing,
    HandBack,
    Receipt,
    Release,
    Rows,
    store_batches,
)
from agentrun_web.runs.events import Event
from agentrun_web.runs.payloads import LARGE_BYTES, Stored, split
from agentrun_web.storage import writer

THE_RUN = Place("", "")
_UNHURRIED_COMMIT_S = 0.005
_MOST_RUNS_PER_COMMIT = 100
"""Runs that share a commit go on together, so each waits for all the others at every step."""


class JournalLost(Exception):
    """This process may append no more: another owns the run, or a commit failed."""


@dataclass(slots=True)
class Head:
    """The end of a run's chain."""

    run_id: str
    digest_of: chain.Digester
    seq: int = 0
    hash: bytes = chain.NO_HASH
    known_parts: set[str] = field(default_factory=set)
    size: int = 0

    @classmethod
    def after(cls, past: list[Event], key: bytes) -> "Head":
        last = past[-1]
        size = sum(len(event.stored.payload) for event in past)
        return cls(
            last.run_id, chain.digester(key), last.seq, last.hash, last.parts.digests(), size
        )

    def seal(
        self, rows: Rows, event_type: str, place: Place, detail: JsonObject, request: str = ""
    ) -> int:
        """Add the next event to `rows`. Returns the size of its detail."""
        text = codec.encode(detail)
        digest = self.digest_of(text)
        if len(text) < LARGE_BYTES:
            holes, payload = "", text.decode()
        else:
            holes, payload = self._split(rows, detail, text)
        self.seq += 1
        self.size += len(payload)
        header = (
            self.run_id,
            self.seq,
            time.time_ns() // 1000,
            event_type,
            place.label.replace("\0", "\ufffd"),  # Postgres could not store what is hashed
            place.execution_path,
            request,
        )
        self.hash = chain.link(self.hash, header, digest)
        rows.events.append((*header, digest, self.hash, holes, payload))
        return len(text)

    def _split(self, rows: Rows, detail: JsonObject, text: bytes) -> Stored:
        parts: dict[str, Stored] = {}
        stored = split(detail, text, self.digest_of, self.known_parts.__contains__, parts)
        for name, part in parts.items():
            rows.parts.append((self.run_id, name, *part))
            self.known_parts.add(name)
            self.size += len(part.payload)
        return stored


class Journal:
    def __init__(
        self, head: Head, epoch: int, committer: "Committer", on_news: Callable[[], None]
    ) -> None:
        """`on_news` is called when a commit finds the run stopping, or the journal lost."""
        self.head = head
        self.loop = committer.loop
        self.commits = 0
        self.stopping = False
        self.lost: JournalLost | None = None
        self._epoch = epoch
        self._committer = committer
        self._on_news = on_news
        self._batch = Batch(head.run_id, epoch)
        self._waiters: list[asyncio.Future[Receipt]] = []
        self._waiters_of_taken: list[asyncio.Future[Receipt]] = []

    def append(self, event_type: str, place: Place, detail: JsonObject, request: str = "") -> int:
        if self.lost:
            raise self.lost
        rows = self._batch.rows
        if not rows.events:
            self._committer.schedule(self, urgent=False)
        self.head.seal(rows, event_type, place, detail, request)
        return self.head.seq

    @property
    def backlog(self) -> int:
        """The events that no commit has taken yet."""
        return len(self._batch.rows.events)

    def also(self, change: Callable[[], object]) -> None:
        """Make `change` in the transaction that stores the event just appended."""
        self._batch.changes.append(change)
        self._committer.schedule(self, urgent=False)

    def commit(self) -> asyncio.Future[Receipt]:
        """Done once everything appended so far is durable."""
        if self.lost:
            raise self.lost
        waiter: asyncio.Future[Receipt] = self.loop.create_future()
        self._waiters.append(waiter)
        self._committer.schedule(self, urgent=True)
        return waiter

    async def close(self, event_type: str, detail: JsonObject, release: Release) -> bool:
        """Append a last event, if the run is then released. Nothing else may append meanwhile."""
        before = self.head
        after = Head(
            before.run_id, before.digest_of, before.seq, before.hash, set(before.known_parts)
        )
        self._batch.closing = Closing(Rows(), release)
        release.ending_bytes = after.seal(self._batch.closing.rows, event_type, THE_RUN, detail)
        closed = (await self.commit()).closed
        if closed:
            self.lost = JournalLost("the run has been handed back")
        return closed

    def forget_listener(self) -> None:
        """It refers back to this, so the run's data would stay until a rare full collection."""
        self._on_news = _ignore

    def take_batch(self) -> Batch:
        """One at a time: `settle` comes before the next is taken."""
        taken, self._batch = self._batch, Batch(self.head.run_id, self._epoch)
        self._waiters_of_taken, self._waiters = self._waiters, []
        return taken

    def settle(self, outcome: Receipt | Exception) -> None:
        self.commits += 1
        if isinstance(outcome, Exception) or not outcome.owned:
            cause = outcome if isinstance(outcome, Exception) else "another process owns the run"
            self.lost = self.lost or JournalLost(cause)
            self._on_news()
        elif outcome.stopping and not self.stopping:
            self.stopping = True
            self._on_news()
        for waiter in self._waiters_of_taken:
            if waiter.done():
                continue
            if isinstance(outcome, Receipt) and outcome.owned:
                waiter.set_result(outcome)
            else:
                waiter.set_exception(self.lost or JournalLost())


def _ignore() -> None:
    pass


class Committer:
    """Keeps one commit in flight for all the journals of an event loop."""

    def __init__(self, hand_back: HandBack) -> None:
        self._hand_back = hand_back
        self.loop = asyncio.get_running_loop()
        self._unsaved: dict[Journal, None] = {}
        self._in_flight = False
        self._hurrying = False
        self._timer_set = False
        self._closed = False

    def schedule(self, journal: Journal, *, urgent: bool) -> None:
        self._unsaved[journal] = None
        if self._in_flight or self._hurrying:
            return
        if urgent:
            self._hurrying = True
            self.loop.call_soon(self._flush)
        elif not self._timer_set:
            self._timer_set = True
            self.loop.call_later(_UNHURRIED_COMMIT_S, self._flush_on_time)

    def close(self) -> None:
        """Store nothing more: to the next process, what is left looks like a crash."""
        self._closed = True

    def _flush_on_time(self) -> None:
        self._timer_set = False
        self._flush()

    def _flush(self) -> None:
        self._hurrying = False
        if self._in_flight or self._closed or not self._unsaved:
            return
        journals, batches = [], []
        for journal in list(islice(self._unsaved, _MOST_RUNS_PER_COMMIT)):
            del self._unsaved[journal]
            batch = journal.take_batch()
            if journal.lost:  # storing more after a failed commit would leave a gap
                journal.settle(journal.lost)
            else:
                journals.append(journal)
                batches.append(batch)
        self._in_flight = True
        # Only `changes` reach beyond the rows of runs that this process owns.
        alongside = not any(batch.changes for batch in batches)
        store = partial(store_batches, batches, self._hand_back)
        writer.enqueue(store, partial(self._hear, journals), alongside=alongside)

    def _hear(self, journals: list[Journal], stored: list[Receipt | Exception] | Exception) -> None:
        outcomes = [stored] * len(journals) if isinstance(stored, Exception) else stored
        with suppress(RuntimeError):  # the loop has closed
            self.loop.call_soon_threadsafe(self._settle, journals, outcomes)

    def _settle(self, journals: list[Journal], outcomes: Sequence[Receipt | Exception]) -> None:
        for journal, outcome in zip(journals, outcomes, strict=True):
            journal.settle(outcome)
        self._in_flight = False
        # After the runs that were just released, so that their next events share this commit.
        self._hurrying = True
        self.loop.call_soon(self._flush)
