"""The stand-ins that runs under fault talk to: a payment service, and a model that pays."""

import re
import threading
import time
from collections import Counter

from tests.support.models import Chat, answers, calls
from tests.support.stand_in import HANG_UP, StandIn


class Ledger(StandIn):
    """Makes every payment that it is sent, whatever its idempotency key."""

    request_queue_size = 4096

    def __init__(self):
        self.paid = Counter()
        self.received = Counter()
        self.answering = threading.Event()
        self.answering.set()
        self.unanswered = 0
        self._counting = threading.Lock()
        super().__init__()

    def respond(self, request):
        self._note(request, paid=True, unanswered=1)
        time.sleep(0.02)
        self.answering.wait()
        with self._counting:
            self.unanswered -= 1
        return {"receipt": request.json["payment"]}

    def drop_next(self, *, paid):
        def drop(request):
            self._note(request, paid=paid, unanswered=0)
            return HANG_UP

        self.will(drop)

    def _note(self, request, *, paid, unanswered):
        payment = request.json["payment"]
        with self._counting:
            self.received[payment] += 1
            self.paid[payment] += paid
            self.unanswered += unanswered

    def handle_error(self, *details):
        """A sender that is killed leaves half a request, which is no payment."""


class PayingModel(Chat):
    request_queue_size = 4096

    def respond(self, request):
        self.requests.clear()
        if any(message["role"] == "tool" for message in request.json["messages"]):
            return answers({"done": True})
        case = re.search(r"case-\d+", request.body.decode())[0]
        return calls(("pay", {"payment": f"{case} by agent"}))

    def handle_error(self, *details):
        pass
