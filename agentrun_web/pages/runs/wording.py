"""Small phrases that the run pages share."""

import re
from collections.abc import Iterable

from agentrun_web.language.codec import Json, JsonObject

_REPEAT = re.compile(r"/(items|iterations)/(\d+)")
_TRIGGERS = {
    "form": "the run form",
    "api": "the API",
    "editor": "the editor",
    "webhook": "a webhook",
    "schedule": "a schedule",
    "batch": "a batch",
    "mcp": "an agent, over MCP",
    "retry": "a retry",
    "fork": "a fork",
}


def visit_name(execution_path: str) -> str:
    """Such as "item 3, turn 2"; empty outside maps and loops."""
    return ", ".join(
        f"{'item' if kind == 'items' else 'turn'} {int(index) + 1:,}"
        for kind, index in _REPEAT.findall(execution_path)
    )


def trigger_name(trigger: str) -> str:
    return _TRIGGERS.get(trigger, trigger)


def names(people: Iterable[str] | str | None) -> str:
    *others, last = [people] if isinstance(people, str) else list(people or ()) or ["Someone"]
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "under 1 ms"
    for below, size, unit in ((60, 1, "s"), (3600, 60, "min"), (172_800, 3600, "h")):
        if seconds < below:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return counted(round(seconds / 86_400), "day")


def dollars(amount: float) -> str:
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def chances(answer: JsonObject) -> dict[str, float]:
    """A judge's probability for each option, by the option's name."""
    if answer.get("type") == "noul":
        return {"yes": answer["noul"], "no": 1 - answer["noul"]}
    legend = answer.get("legend") or {}
    return {legend.get(key, key): p for key, p in (answer.get("probabilities") or {}).items()}


def verdict(answer: Json) -> tuple[str, float | None]:
    """A judge's answer in words, and its confidence. A malformed one is recorded as it came."""
    try:
        match answer["type"]:
            case "noul":
                return "yes" if answer["noul"] >= 0.5 else "no", abs(answer["noul"] - 0.5) * 2
            case "choice":
                return str(answer["choice"]), float(answer["confidence"])
            case "score":
                level = answer["legend"][str(int(answer["score"] + 0.5))]
                return str(level), float(answer["confidence"])
            case "refusal":
                return "refused to answer", None
    except (LookupError, TypeError, ValueError):
        pass
    return "an answer that makes no sense", None


def rough_duration(seconds: float) -> str:
    for below, size, unit in ((3600, 60, "min"), (172_800, 3600, "h")):
        if seconds < below:
            return f"{max(round(seconds / size), 1)} {unit}"
    return counted(round(seconds / 86_400), "day")
