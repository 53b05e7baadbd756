"""Tags and filters that every template has."""

from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from django import forms, template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from agentrun_web.language.codec import Json
from agentrun_web.pages.runs import wording
from agentrun_web.pages.values.display import Display

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

register = template.Library()
for _filter in (wording.duration, wording.dollars, wording.counted, wording.trigger_name):
    register.filter(_filter)

_TONES = {
    "complete": "success",
    "approved": "success",
    "running": "accent",
    "queued": "accent",
    "open": "accent",
    "waiting": "warning",
    "expired": "warning",
    "failed": "danger",
    "rejected": "danger",
}


@register.simple_tag(takes_context=True)
def value(
    context: template.Context, shown: Json, schema: Json = None, *, whole: bool = False
) -> SafeString:
    """Files link to the context's `files_url`. What a person must approve is shown `whole`."""
    root = schema if isinstance(schema, dict) else {}
    limits = (50_000, 5_000_000) if whole else (1000, 50_000)
    display = Display(
        root, context.get("files_url") or "", most_values=limits[0], most_characters=limits[1]
    )
    return display.of(shown, root)


@register.filter
def when(at: datetime | None, manner: str = "") -> str:
    """The browser rewrites it in the viewer's time zone."""
    if not at:
        return ""
    text = f"{at:%d %b %Y, %H:%M} UTC"
    if manner == "relative":
        seconds = (timezone.now() - at).total_seconds()
        span = wording.rough_duration(abs(seconds))
        text = f"in {span}" if seconds < -1 else "just now" if seconds < 60 else f"{span} ago"
    return format_html('<time datetime="{}" data-as="{}">{}</time>', at.isoformat(), manner, text)


@register.filter
def badge(status: str) -> SafeString:
    return format_html(
        '<span class="badge {}">{}</span>', _TONES.get(status, ""), status.capitalize()
    )


@register.filter
def percent(part: float, whole: float = 1) -> str:
    return f"{part / whole:.0%}" if whole else "–"


@register.filter
def fine_percent(rate: float) -> str:
    return f"{rate:.1%}"


@register.simple_tag
def bar(width: float, whole: float = 1, left: float = 0) -> SafeString:
    rectangle = '<rect class="filled" x="{}%" width="{}%" height="8" rx="4"/>'
    svg = f'<svg class="bar" aria-hidden="true">{rectangle}</svg>'
    return format_html(svg, f"{left:.2f}", f"{100 * width / (whole or 1):.2f}")


@cache
def _renderer() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # No HTML, and no pictures: loading one would tell its host who read the report.
    return MarkdownIt("js-default").disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    return format_html('<div class="markdown">{}</div>', mark_safe(_renderer().render(text)))


@register.filter
def get(mapping: Any, key: Any) -> Any:
    return mapping.get(key) if mapping else None


@register.filter
def usual_fields(form: forms.Form) -> list[forms.BoundField]:
    return [one for one in form.visible_fields() if one.name not in getattr(form, "ADVANCED", ())]


@register.filter
def advanced_fields(form: forms.Form) -> list[forms.BoundField]:
    return [one for one in form.visible_fields() if one.name in getattr(form, "ADVANCED", ())]
