"""Erasing stays whole, and its cost in bounds, where SQLite holds many other runs."""

import random
from functools import partial

import pytest
from django.db import connection

from agentrun_web.actions.erasing import erasable
from agentrun_web.actions.rerunning import retryable
from agentrun_web.runs import word_index
from agentrun_web.runs.models import Run
from agentrun_web.storage.writer import write

pytestmark = pytest.mark.sqlite_only


@pytest.mark.parametrize("chosen", [erasable, retryable])
def test_a_runs_open_reviews_are_found_without_reading_all_that_are_open(transactional_db, chosen):
    assert "(run_id=? AND status=?)" in chosen(Run.objects.all()).explain()


def test_no_trace_of_a_text_stays_in_an_index_that_takes_many_writes(transactional_db, monkeypatch):
    def pages_holding(text):
        with connection.cursor() as cursor:
            counting = "SELECT count(*) FROM runs_words_data WHERE instr(block, %s)"
            return cursor.execute(counting, [text.encode()]).fetchone()[0]

    monkeypatch.setattr(word_index, "_PAGES_PER_WRITE", 2)
    chance, secret = random.Random(1), (1, "ЖЩЮ")
    write(partial(word_index.rebuild, [secret]))
    for start in range(2, 3000, 100):
        texts = [(row, chance.randbytes(100).hex()) for row in range(start, start + 100)]
        write(partial(word_index.add, texts))
    write(partial(word_index.remove, [secret]))
    assert pages_holding("ЩЮ")
    word_index.compact()
    assert not pages_holding("ЩЮ")
    write(partial(word_index.rebuild, []))
