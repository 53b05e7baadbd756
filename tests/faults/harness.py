"""Makes payments through real processes while faults strike, then audits what came of it.

    python -m tests.faults.harness --database postgres --runs 5000 --faults 200 --seed 1

The seed fixes the runs and the faults. Where in a run each fault lands is up to the scheduler.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from agentrun_web.runs.verifying import Unproven, verify
from tests.faults.cases import DOCUMENTS, Case
from tests.faults.forking import ForkingServer
from tests.faults.injuries import Injuries
from tests.faults.ledger import Ledger, PayingModel
from tests.faults.people import People
from tests.faults.sabotage import SABOTAGES
from tests.support import postgres
from tests.support.server import eventually, seed

_UNFINISHED = "SELECT count(*) FROM runs_run WHERE finished_at IS NULL"
_STUCK_AFTER_S = 60
_MOST_UNDER_WAY = 150


@dataclass
class Report:
    problems: list[str] = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    counts: dict = field(default_factory=dict)


def trial(folder, *, on_postgres, runs, faults, seed_number=1, only=None, without=None):
    """`only` names the one kind of fault to use, and `without` a safeguard to take out."""
    random, report = Random(seed_number), Report()
    cases = [Case.drawn(number, random) for number in range(runs)]
    with ExitStack() as stack:
        ledger, model = stack.enter_context(Ledger()), stack.enter_context(PayingModel())
        cluster = postgres.Cluster(durable=True).start() if on_postgres else None
        if cluster:
            stack.callback(cluster.remove)
        server = _install(folder / "data", cluster, model, without)
        stack.callback(server.kill)
        server.api().add_tool("pay", f"{ledger.url}/pay")
        for slug, document in DOCUMENTS.items():
            server.api().publish(document, slug)
        with People(server, ledger, cases) as people:
            injuries = Injuries(server, cluster, ledger, people, random)
            kinds = [getattr(injuries, only)] if only else injuries.kinds()
            for number, injure in enumerate(_shuffled(kinds, faults, random), 1):
                _let_more_start(server, people, runs * number // faults, random)
                print(f"Fault {number}, after {people.started} runs: {injure.__name__}", flush=True)
                injure()
                report.faults[injure.__name__] += 1
            people.allowed = runs
            _wait_for_the_end(server, people)
        report.problems = [*people.surprises, *_audit(server, ledger, people)]
        report.counts = {
            "runs": people.started,
            "payments": ledger.paid.total(),
            "decisions": len(people.decisions),
            "unknown outcomes": len(people.doubts),
            "sent again by a person": people.resends.total(),
        }
    return report


def _install(folder, cluster, model, without):
    environment = model.environment | {
        "DATABASE_URL": postgres.database_of(folder, server=cluster.url) if cluster else "",
        "AGENTRUN_TAKEOVER_SECONDS": "2",
    }
    server = ForkingServer(folder, seed(folder, environment), environment)
    server.without = without
    return server.start(workers=2)


def _shuffled(kinds, count, random):
    """Every kind comes once before any comes again."""
    drawn = []
    while len(drawn) < count:
        drawn += random.sample(kinds, len(kinds))
    return drawn[:count]


def _let_more_start(server, people, allowed, random):
    """Returns as the new runs get going, so that the next fault finds them under way."""
    with suppress(AssertionError):
        eventually(lambda: people.started >= people.allowed, 20)
        eventually(lambda: time.sleep(0.1) or _unfinished(server) < _MOST_UNDER_WAY, 20)
    enough = people.allowed + random.uniform(0.1, 0.5) * (allowed - people.allowed)
    people.allowed = allowed
    with suppress(AssertionError):
        eventually(lambda: people.started >= enough, 20)


def _unfinished(server):
    return server.query(_UNFINISHED)[0][0]


def _wait_for_the_end(server, people):
    state, since = None, time.monotonic()
    while state != (len(people.cases), 0) and time.monotonic() - since < _STUCK_AFTER_S:
        time.sleep(0.2)
        if (now := (people.started, _unfinished(server))) != state:
            state, since = now, time.monotonic()


def _audit(server, ledger, people):
    due = {payment for case in people.cases for payment in case.payments}
    for payment in sorted(due | set(ledger.received)):
        if ledger.paid[payment] != (payment in due):
            yield f"{payment} was paid {ledger.paid[payment]} times"
        if ledger.received[payment] > 1 + people.resends[payment]:
            yield f"{payment} was sent again without a person's word"
    [(stored,)] = server.query("SELECT count(*) FROM runs_run")
    if stored != len(people.cases):
        yield f"{len(people.cases)} runs were asked for, and {stored} are stored"
    recorded = {}
    for case in people.cases:
        yield from _audit_run(server.api(), case, recorded)
    for review, decision in people.decisions.items():
        if recorded.get(review) != decision:
            yield f"the decision on review {review} is not in its run's journal"
    for review in server.api().all("/reviews?status=open"):
        yield f"run {review['run']} has left a review open: {review['summary']}"


def _audit_run(api, case, recorded):
    export = api.get(f"/runs/{case.run_id}/export")
    if not export.is_success:
        yield f"{case.name}, run {case.run_id}, cannot be exported: {export.text}"
        return
    try:
        verify(export.content)
    except Unproven as fault:
        yield f"the chain of {case.name} is broken: {fault.message}"
    events = export.json()["events"]
    if (ending := events[-1]["detail"]).get("status") != case.status:
        yield f"{case.name}, run {case.run_id}, ends in {events[-1]['type']} {json.dumps(ending)}"
    for event in events:
        if event["type"] == "review.decided":
            recorded[event["detail"]["review"]] = case.run_id, event["detail"]["decision"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", help="one kind of fault, by its name in injuries.py")
    parser.add_argument("--without", choices=SABOTAGES, help="a safeguard to take out")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="agentrun-faults-"))
    print(f"The data folder and the log are in {folder}", flush=True)
    report = trial(
        folder,
        on_postgres=options.database == "postgres",
        runs=options.runs,
        faults=options.faults,
        seed_number=options.seed,
        only=options.only,
        without=options.without,
    )
    print(json.dumps(vars(report), indent=2))
    sys.exit(bool(report.problems))


if __name__ == "__main__":
    main()
