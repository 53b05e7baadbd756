"""Documents whose judge is a stand-in, and which answers as each run's input tells it to."""

import copy

from tests.support.build import flow, review
from tests.support.models import verdict

SURE = "{check$answers.confidence.fine}"
VERDICT = {
    "type": "object",
    "properties": {"fine": {"type": "boolean", "description": "Is this claim fine?"}},
}


def judge(label="Check", shown=None):
    shown = shown or {"claim": "{claim}", "confidence": "{confidence}"}
    return {"node": "judge", "label": label, "state": shown, "out": "Verdict", "as": "check"}


def compare(left, op, right):
    return {"predicate": "compare", "left": left, "op": op, "right": right}


def stop(outcome, **fields):
    return {"node": "stop", "label": outcome, "outcome": outcome, **fields}


def gate(threshold, **settings):
    asking = review("Ask", **{"show": ["claim"], "editable": ["claim"]} | settings)
    return asking | {"when": compare(SURE, "<", threshold)}


def judged(*steps, output="claim"):
    return flow(*steps, output=output, schemas={"Verdict": VERDICT})


def gated(threshold, *later):
    return judged(judge(), gate(threshold), *later)


def changed(document, change):
    """A copy, with `change` applied to its steps."""
    draft = copy.deepcopy(document)
    change(draft["root"]["steps"])
    return draft


def as_told(request):
    """The stand-in judge's reply: yes, with the confidence that it is shown."""
    return verdict(request.json["state"].get("confidence", 0.9))


def to_the_end(api, slug, run_input, decision="approve", **fields):
    run = api.start(slug, run_input)
    while run["status"] == "waiting":
        api.decide(api.open_reviews(run)[0], decision, **fields)
        run = api.settled(run)
    return run
