import re

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.schemas import followed


def label_of(key: str, schema: JsonObject) -> str:
    """A field's title, or else its name or path as words."""
    if isinstance(title := schema.get("title"), str) and title.strip():
        return title
    words = re.sub(r"[_.$]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key)).strip()
    return words[:1].upper() + words[1:] or key or "(no name)"


def plain_schema(schema: Json, root: JsonObject) -> tuple[JsonObject, bool]:
    """With references followed and a null alternative taken out; and whether it had one."""
    own = followed(schema, root)
    cases = [followed(case, root) for case in own.get("anyOf") or own.get("oneOf") or ()]
    filled = [case for case in cases if case.get("type") != "null"]
    if len(filled) == 1:
        own = filled[0] | {key: rule for key, rule in own.items() if key not in ("anyOf", "oneOf")}
    kinds = own["type"] if isinstance(own.get("type"), list) else [own.get("type")]
    if len(others := [kind for kind in kinds if kind != "null"]) == 1:
        own = own | {"type": others[0]}
    return own, len(filled) < len(cases) or "null" in kinds or None in own.get("enum", ())
