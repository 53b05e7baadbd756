"""Seeded random documents of every structural kind, and a tool that they can call."""

import itertools
import random

from agentrun_web.language.failures import effect_failure
from tests.support import build

SCHEMAS = {
    "N": {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]},
    "Fine": {"type": "object", "properties": {"fine": {"type": "boolean", "description": "Fine?"}}},
}
INPUT_SCHEMA = {
    "type": "object",
    "properties": {
        "n": {"type": "number"},
        "list": {"type": "array", "items": {"type": "number"}},
        "maybe": {"type": "number"},
    },
    "required": ["n", "list"],
}
INPUT = {"n": 3, "list": [1, 2, 5]}
SCRIPT = {
    "judge": {"judge": {"answers": {"fine": {"type": "noul", "noul": 0.9}}}},
    "gen": {"agent": {"submission": {"n": 4}}},
    "review": {"ask": {"decision": "approve"}},
}


def answer(args, attempt=1):
    """Multiples of five always fail, and other odd numbers fail at first."""
    n = int(args["n"])
    if n % 5 == 0 or (n % 2 and attempt == 1):
        raise effect_failure("http_5xx", "It failed.")
    return {"n": n + 1}


def generate(seed, *, carelessness=0.0, concurrency=2):
    """With `carelessness`, that share of reads names a value from anywhere in the document."""
    return _Generator(seed, carelessness, concurrency).document(3)


class _Generator:
    def __init__(self, seed, carelessness, concurrency):
        self.random, self.names = random.Random(seed), itertools.count()
        self.carelessness, self.concurrency = carelessness, concurrency
        self.anywhere = ["maybe", "list.0", "item", "n.n"]

    def document(self, depth):
        known = ["n"]
        steps = [self.step(known, depth) for _ in range(self.random.randint(2, 4))]
        return build.flow(*steps, schemas=SCHEMAS, input_schema=INPUT_SCHEMA)

    def read(self, known):
        is_careless = self.random.random() < self.carelessness
        return "{" + self.random.choice(self.anywhere if is_careless else known) + "}"

    def test(self, known):
        return {
            "predicate": "compare",
            "left": self.read(known),
            "op": ">",
            "right": self.random.randint(1, 5),
        }

    def block(self, known, depth):
        own = list(known)
        return build.chain(*(self.step(own, depth - 1) for _ in range(self.random.randint(1, 2))))

    def step(self, known, depth):
        name = f"v{next(self.names)}"
        leaves = ["call", "call", "call", "compute", "agent", "judge", "ask", "code", "wait"]
        kind = self.random.choice(
            leaves
            + ["if", "map", "parallel", "loop", "try", "try", "route", "child"] * 2 * (depth > 0)
        )
        node, written = getattr(self, f"_{kind}")(name, known, depth)
        known += written
        self.anywhere += written
        return node if node["node"] == "chain" else {"label": kind} | node

    def _call(self, name, known, depth):
        retry = {"attempts": 2, "backoff_s": 0}
        return build.call(
            "call", "next", {"n": self.read(known)}, as_=name, out="N", retry=retry
        ), [f"{name}.n"]

    def _compute(self, name, known, depth):
        return {
            "node": "compute",
            "formula": {"op": "add", "args": [self.read(known), 1]},
            "as": name,
        }, [name]

    def _agent(self, name, known, depth):
        return {
            "node": "agent",
            "instructions": "Go.",
            "state": {"n": self.read(known)},
            "out": "N",
            "as": name,
        }, [f"{name}.n"]

    def _judge(self, name, known, depth):
        return {"node": "judge", "state": {"n": self.read(known)}, "out": "Fine", "as": name}, []

    def _ask(self, name, known, depth):
        return build.review("ask") | {"when": self.test(known)}, []

    def _code(self, name, known, depth):
        return {"node": "code", "code": "s => s.n * 2", "as": name}, [name]

    def _wait(self, name, known, depth):
        return {"node": "wait", "timeout_s": 0.001, "as": name}, []

    def _if(self, name, known, depth):
        return {
            "node": "if",
            "when": self.test(known),
            "then": self.block(known, depth),
            "else": self.block(known, depth),
        }, []

    def _map(self, name, known, depth):
        node = build.each(
            "list", self.block([*known, "item"], depth), as_=name, maxConcurrency=self.concurrency
        )
        return node | self.random.choice(
            [{}, {"onItemFailure": "collect", "failedAs": f"{name}_failed"}]
        ), []

    def _parallel(self, name, known, depth):
        return build.together(self.block(known, depth), self.block(known, depth)), []

    def _loop(self, name, known, depth):
        return {
            "node": "loop",
            "body": self.block(known, depth),
            "until": self.test(known),
            "maxIters": 2,
        }, []

    def _try(self, name, known, depth):
        # What is caught is dropped, since which sibling fails first is a matter of timing.
        otherwise = build.chain(build.put(name, 0), self.block(known, depth))
        return build.attempt(self.block(known, depth), otherwise) | {"as": name}, []

    def _route(self, name, known, depth):
        branches = {way: {"body": self.block(known, depth)} for way in ("a", "b/c")}
        route = {"node": "route", "label": "route", "valuePath": name, "branches": branches}
        return build.chain(build.put(name, self.random.choice(list(branches))), route), []

    def _child(self, name, known, depth):
        return build.child(
            self.document(depth - 1), {"n": self.read(known), "list": [2, 4]}, name
        ), []
