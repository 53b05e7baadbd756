"""The callers and the reviewer. Like real ones, they try again until they have an answer."""

import threading
import time
from collections import Counter
from contextlib import suppress

import httpx2

from tests.support.server import Api

# What was sent just before a crash must have reached the ledger before anyone looks there.
_LOOKS_AFTER_S = 1.0


class People:
    def __init__(self, server, ledger, cases):
        self.cases = cases
        self.allowed = 0
        """How many of the cases may have been started by now."""
        self.decisions = {}
        """Those that the server has acknowledged: review -> (run, decision)."""
        self.resends = Counter()
        self.doubts = set()
        self.surprises = []
        self.leaving = threading.Event()
        self._ledger = ledger
        self._api = Api(server.url, server.people["admin"]["token"])
        self._by_run = {}
        self._first_seen = {}
        self._threads = [threading.Thread(target=self._review, daemon=True)]
        self._threads += [
            threading.Thread(target=self._start, args=(first, 4), daemon=True) for first in range(4)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self.leaving.set()
        for thread in self._threads:
            thread.join()
        self._api.close()

    @property
    def started(self):
        return len(self._by_run)

    def _ask(self, method, path, body=None, **options):
        """The first answer that is not a fault, or None if it is time to leave."""
        while not self.leaving.is_set():
            with suppress(httpx2.TransportError):
                response = self._api.request(method, path, json=body, timeout=20, **options)
                if response.status_code < 500:
                    return response
            time.sleep(0.2)
        return None

    def _start(self, first, stride):
        for number in range(first, len(self.cases), stride):
            while number >= self.allowed and not self.leaving.wait(0.02):
                pass
            case = self.cases[number]
            body = {"input": {"case": case.name, "items": case.items}}
            path = f"/workflows/{case.workflow}/runs"
            response = self._ask("POST", path, body, headers={"Idempotency-Key": case.name})
            if response is None:
                return
            if response.is_success:
                case.run_id = response.json()["id"]
                self._by_run[case.run_id] = case
            else:
                self.surprises.append(f"starting {case.name}: {response.text}")

    def _review(self):
        path = None
        while not self.leaving.wait(0 if path else 0.1):
            if response := self._ask("GET", path or "/reviews?status=open"):
                for review in response.json()["items"]:
                    self._consider(review)
                path = response.json()["next"]

    def _consider(self, review):
        seen_at = self._first_seen.setdefault(review["id"], time.monotonic())
        if review["type"] == "escalation":
            if case := self._by_run.get(review["run"]):
                self._decide(review, {"decision": case.verdict})
        elif review["type"] != "unknown_outcome":
            self.surprises.append(f"run {review['run']}: {review['summary']}")
            self._decide(review, {"decision": "reject"})
        elif time.monotonic() - seen_at > _LOOKS_AFTER_S:
            self._resolve_doubt(review)

    def _resolve_doubt(self, review):
        if (details := self._ask("GET", f"/reviews/{review['id']}")) is None:
            return
        payment = details.json()["shown"]["payment"]
        if self._ledger.paid[payment]:
            answer = {"happened": True, "result": {"receipt": payment}}
        else:
            answer = {"happened": False}
            self.resends[payment] += 1
        self.doubts.add(review["id"])
        self._decide(review, {"decision": "approve", "answer": answer})

    def _decide(self, review, body):
        if review["id"] in self.decisions:
            self.surprises.append(f"review {review['id']} is open again after its decision")
        response = self._ask("POST", f"/reviews/{review['id']}/decision", body)
        if response is None or response.status_code == 409:  # the first answer was lost on its way
            return
        if response.is_success:
            self.decisions[review["id"]] = review["run"], body["decision"]
        else:
            self.surprises.append(f"deciding {review['id']}: {response.text}")
