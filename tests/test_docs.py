"""The docs' examples run, and their links lead somewhere."""

import json
import re

import pytest

from agentrun_web import run_workflow_sync, validate_workflow
from agentrun_web.language.nodes import NODE_KINDS
from agentrun_web.language.operations import OPERATIONS
from agentrun_web.language.predicates import PREDICATES
from tests.support.shared import REPOSITORY

DOCS = REPOSITORY / "docs"


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_python_example_runs():
    names = {"__name__": __name__}
    exec(first_block("python.md", "python"), names)
    assert names["result"].output == {"total": 12.5}


def test_the_language_example_runs_and_its_page_names_everything():
    document = json.loads(first_block("language.md", "json"))
    assert validate_workflow(document).warnings == []
    assert [run_workflow_sync(document, {"amount": n}).status for n in (5, 501)] == [
        "complete",
        "escalated",
    ]
    text = (DOCS / "language.md").read_text()
    assert [
        name for name in (*NODE_KINDS, *PREDICATES, *OPERATIONS) if f"`{name}`" not in text
    ] == []


@pytest.mark.parametrize(
    "page", [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_a_file_and_a_heading_that_exist(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
        ]
