"""A tool's schemas as the editor's forms and field lists need them."""

from agentrun_web.language.codec import Json, JsonObject

# An API's schemas can refer to each other without end.
_MOST_EXPANSIONS = 200
_CATALOGS = ("$defs", "definitions")


def without_references(schema: JsonObject) -> JsonObject:
    """Each reference is replaced by what it means, or where that would not end, by "anything"."""
    meanings = {
        f"#/{catalog}/{name}": meaning
        for catalog in _CATALOGS
        for name, meaning in schema.get(catalog, {}).items()
    }
    left = _MOST_EXPANSIONS

    def expanded(part: Json, within: tuple[str, ...]) -> Json:
        nonlocal left
        if isinstance(part, list):
            return [expanded(member, within) for member in part]
        if not isinstance(part, dict):
            return part
        if not isinstance(reference := part.get("$ref"), str):
            return {key: expanded(member, within) for key, member in part.items()}
        left -= 1
        meaning = meanings.get(reference) if left > 0 and reference not in within else None
        beside = {key: member for key, member in part.items() if key != "$ref"}
        return expanded(
            (meaning if isinstance(meaning, dict) else {}) | beside, (*within, reference)
        )

    own = {key: part for key, part in schema.items() if key not in (*_CATALOGS, "$id", "$schema")}
    return dict(expanded(own, ()))
