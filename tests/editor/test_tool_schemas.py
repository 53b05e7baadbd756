from editor.tool_schemas import without_references


def test_references_are_spelt_out_and_a_circle_ends():
    part = {"$ref": "#/$defs/Part"}
    meaning = {"type": "object", "properties": {"parent": part}}
    schema = {"properties": {"part": part | {"title": "The part"}}, "$defs": {"Part": meaning}}
    assert without_references(schema) == {
        "properties": {
            "part": {"type": "object", "properties": {"parent": {}}, "title": "The part"}
        }
    }
