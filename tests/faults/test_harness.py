"""The short version of the fault harness, and proof that it can fail."""

import pytest

from tests.faults.harness import trial
from tests.support.postgres import ON_POSTGRES


def test_nothing_is_lost_or_paid_twice_under_each_kind_of_fault(tmp_path):
    kinds = 9 if ON_POSTGRES else 6
    report = trial(tmp_path, on_postgres=ON_POSTGRES, runs=10 * kinds, faults=kinds)
    assert report.problems == []
    assert len(report.faults) == kinds
    assert report.counts["unknown outcomes"] > 0


@pytest.mark.parametrize(
    ("safeguard", "fault"),
    [
        pytest.param(
            "commit-before-call", "kill_while_database_stalls", marks=pytest.mark.sqlite_only
        ),
        pytest.param(
            "epoch-check", "freeze_as_payment_is_committed", marks=pytest.mark.postgres_only
        ),
    ],
)
def test_without_a_safeguard_the_harness_finds_a_double_payment(tmp_path, safeguard, fault):
    report = trial(
        tmp_path, on_postgres=ON_POSTGRES, runs=24, faults=1, only=fault, without=safeguard
    )
    assert any("was paid 2 times" in problem for problem in report.problems), report
