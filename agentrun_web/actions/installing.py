"""What a new installation starts with."""

from agentrun_web.actions.publishing import store_workflow
from agentrun_web.audit import log
from agentrun_web.connections.registry import install_defaults
from agentrun_web.evaluation.saved_cases import add_example_cases
from agentrun_web.examples import EXAMPLES
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Workflow


def install_first_workflow() -> None:
    if not Workflow.objects.exists():
        write(_install)


def _install() -> None:
    if Workflow.objects.exists():  # another server was starting too
        return
    install_defaults()
    example = EXAMPLES[0]
    workflow = Workflow(slug=example.slug, title=example.title, description=example.description)

    def store() -> None:
        store_workflow(workflow, example.document, None)
        add_example_cases(workflow, example.cases, log.INSTALLATION)

    write(store)
