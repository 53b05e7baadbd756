"""Filling `{path}` from the state. What is filled in is never scanned again."""

import re

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import state_error
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.values import as_text

RUN_ID = "$run.id"
MISSING = "missing_interpolation"

# Combining marks are not \w, yet words in many scripts cannot be written without them.
_NAME = r"[\w.$\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u0e31-\u0ece]+"
PLACEHOLDER = re.compile(rf"\{{({_NAME})\}}")
WHOLE_PLACEHOLDER = re.compile(rf"\{{({_NAME})(\?)?\}}")


def look_up(state: JsonObject, path: str, run_id: str = "") -> Json:
    value = resolve(state, path)
    if value is not ABSENT:
        return value
    if path == RUN_ID:
        return run_id
    return resolve(state, path.removeprefix("state.")) if path.startswith("state.") else ABSENT


def needed(state: JsonObject, path: str, run_id: str = "") -> Json:
    value = look_up(state, path, run_id)
    if value is ABSENT:
        raise state_error(MISSING, path, f'The value "{path}" is missing.')
    return value


def fill(template: Json, state: JsonObject, run_id: str = "") -> Json:
    """Value mode: a placeholder that stands alone keeps its type, and a missing one fails."""
    if isinstance(template, str):
        if "{" not in template:
            return template
        if whole := WHOLE_PLACEHOLDER.fullmatch(template):
            value = (look_up if whole[2] else needed)(state, whole[1], run_id)
            return None if value is ABSENT else value
        return PLACEHOLDER.sub(lambda found: as_text(needed(state, found[1], run_id)), template)
    if isinstance(template, dict):
        return {key: fill(member, state, run_id) for key, member in template.items()}
    if isinstance(template, list):
        return [fill(member, state, run_id) for member in template]
    return template


def render(template: str, state: JsonObject, run_id: str = "") -> str:
    """Text mode, which never fails."""

    def text(found: re.Match[str]) -> str:
        value = look_up(state, found[1], run_id)
        return f"({found[1]} unset)" if value is ABSENT or value is None else as_text(value)

    return PLACEHOLDER.sub(text, template)


def needed_paths(template: Json) -> list[str]:
    """The paths without which `fill` fails."""
    if isinstance(template, str):
        return PLACEHOLDER.findall(template)
    if isinstance(template, dict | list):
        members = template.values() if isinstance(template, dict) else template
        return [path for member in members for path in needed_paths(member)]
    return []
