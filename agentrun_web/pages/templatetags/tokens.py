from django import template

from agentrun_web.accounts.models import Token
from agentrun_web.workflows.models import Workflow

register = template.Library()


@register.filter
def workflow_titles(token: Token) -> list[str]:
    workflows = Workflow.objects.filter(pk__in=token.only_workflows).order_by("title")
    return list(workflows.values_list("title", flat=True))
