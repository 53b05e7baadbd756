import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agentrun_web.adapters.tools.openapi import read_operations
from agentrun_web.adapters.tools.openapi_schemas import OpenApiError
from agentrun_web.language.schemas import misfits
from tests.support.openapi import SHOP


def test_operations_become_tools_with_schemas_that_stand_alone():
    find, refund, upload = read_operations(SHOP.encode())
    assert (find.name, find.method, find.description) == ("findOrder", "GET", "Finds an order.")
    assert list(find.args_schema["properties"]) == ["id", "country"]
    assert not misfits(find.args_schema, {"id": "7", "country": "NO"})
    assert misfits(find.args_schema, {"id": "7", "X-Tenant": "other"})
    assert not misfits(find.result_schema, {"note": None, "replaces": {"note": "x"}})
    assert misfits(find.result_schema, {"replaces": {"note": 5}})
    assert refund.name == "post_orders_id_refunds"
    assert refund.config["in_query"] == ["notify"]
    assert refund.args_schema["required"] == ["id", "amount"]
    assert misfits(refund.args_schema, {"id": "7", "amount": 0})
    assert "only JSON" in upload.problem


def test_a_document_reads_the_same_however_it_was_saved():
    expected = read_operations(SHOP.encode())
    as_json = json.dumps(yaml.safe_load(SHOP.replace("NO", "'NO'")))
    for saved in (SHOP.replace("\n", "\r\n").encode("utf-16"), as_json.encode("utf-8-sig")):
        assert read_operations(saved) == expected


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("", "not an OpenAPI 3 document"),
        ('{"swagger": "2.0"}', "Swagger 2"),
        ('{"openapi": "3.1.0",}', "line 1"),
        ("openapi: 3.1.0\npaths: [\n", "line 3"),
        ("openapi: 3.1.0\npaths: &a {x: *a}", "nested too deeply"),
        ("openapi: 3.1.0\npaths: {}", "no operations"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(document, cause):
    with pytest.raises(OpenApiError, match=cause):
        read_operations(document.encode())


def test_a_reference_to_another_file_is_reported_and_not_fetched():
    find = read_operations(SHOP.replace("'#/components", "'other.yaml#/components").encode())[0]
    assert "another file" in find.problem


_KEYS = (
    "parameters requestBody responses content application/json schema $ref in name 200 properties"
)
_JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["query", "#/paths", "x"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(_KEYS.split()), inner),
)


@given(st.dictionaries(st.sampled_from(_KEYS.split()[:3]), _JUNK))
def test_any_operation_is_read_or_given_a_problem(operation):
    document = {"openapi": "3.0.0", "paths": {"/a": {"post": operation}}}
    (read,) = read_operations(json.dumps(document).encode())
    assert read.problem or read.args_schema["type"] == "object"
