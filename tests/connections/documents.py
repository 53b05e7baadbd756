from tests.support.build import flow

_SCHEMAS = {
    "Done": {"type": "object", "properties": {"done": {"type": "boolean"}}, "required": ["done"]},
    "Fine": {"type": "object", "properties": {"fine": {"type": "boolean", "description": "Fine?"}}},
}


def with_models(*steps, **options):
    return flow(*steps, schemas=_SCHEMAS, **options)


def agent(label="work", **fields):
    return {"node": "agent", "label": label, "instructions": "Do it.", "out": "Done"} | fields


def judge(label="check", about="this", **fields):
    node = {"node": "judge", "label": label, "state": {"about": about}, "out": "Fine", "as": label}
    return node | fields
