"""Small documents for tests."""


def flow(*steps, output=None, schemas=None, input_schema=None):
    return {
        "v": 2,
        "name": "test",
        "schemas": {"Any": {}, "Input": input_schema or {"type": "object"}, **(schemas or {})},
        "input": {"schemaId": "Input"},
        "output": {"schemaId": "Any"} | ({"path": output} if output else {}),
        "root": chain(*steps),
    }


def chain(*steps):
    return {"node": "chain", "steps": list(steps)}


def call(label, tool, args=None, *, as_=None, **fields):
    node = {"node": "call", "label": label, "via": "tool", "tool": tool, "args": args or {}}
    return node | {"out": "Any", "as": as_ or label, "deadline_s": 120} | fields


def review(label, **settings):
    node = {"node": "escalate", "label": label, "kind": "check", "stage": "test", "summary": label}
    return node | ({"review": settings} if settings else {})


def put(name, value):
    return {"node": "set", "label": name, "as": name, "value": value}


def each(items, *steps, as_="results", **fields):
    body = steps[0] if len(steps) == 1 else chain(*steps)
    return {"node": "map", "label": "each", "itemsPath": items, "body": body, "as": as_} | fields


def together(*branches):
    return {"node": "parallel", "label": "together", "branches": list(branches)}


def attempt(body, otherwise):
    return {"node": "try", "label": "try", "body": body, "else": otherwise, "as": "problem"}


def child(document, child_input, as_="child"):
    node = {"node": "workflow", "label": as_, "workflow": document, "input": child_input}
    return node | {"out": "Any", "as": as_}
