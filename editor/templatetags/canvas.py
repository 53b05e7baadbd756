from django import template

register = template.Library()


@register.simple_tag
def canvas(version: object, **shown: object) -> str:
    return ""


@register.simple_tag
def version_proposals() -> str:
    return ""
