import json

import jsonschema_rs

from agentrun_web.language.document import unwrap_document
from agentrun_web.language.json_schema import document_schema
from tests.support.shared import REPOSITORY, SHARED, needs_shared


def test_the_published_schema_is_current():
    published = json.loads((REPOSITORY / "docs/workflow.schema.json").read_text())
    assert published == document_schema(), (
        "run: python -m agentrun_web.language.json_schema > docs/workflow.schema.json"
    )


def test_every_field_is_explained_for_the_editor():
    unexplained = [
        f"{name}.{field}"
        for name, model in document_schema()["$defs"].items()
        for field, schema in model.get("properties", {}).items()
        if field not in ("node", "via", "predicate") and not schema.get("description")
    ]
    assert unexplained == []


@needs_shared
def test_the_schema_accepts_agentruns_documents_and_refuses_a_wrong_one():
    validator = jsonschema_rs.validator_for(document_schema())
    for file in (SHARED / "documents").iterdir():
        document = unwrap_document(json.loads(file.read_text()))
        assert validator.is_valid(document)
        assert not validator.is_valid({**document, "root": {**document["root"], "colour": 1}})
