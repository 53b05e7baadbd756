"""The models that are made without `Model.__init__` are those that the ORM would have made."""

from datetime import datetime

import pytest

from agentrun_web.accounts.models import User
from agentrun_web.accounts.users import add_user
from agentrun_web.actions.publishing import create_workflow
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.audit.models import Entry
from agentrun_web.reviews.models import Note, Review
from agentrun_web.runs.models import Run, Wakeup
from agentrun_web.storage.instances import unsaved
from agentrun_web.storage.lookups import Lookup
from agentrun_web.workflows.models import Workflow
from tests.support.invoices import ACME, invoice_flow


def contents(row):
    if row is None:
        return None
    columns = {name: (type(one), one) for name, one in vars(row).items() if name != "_state"}
    related = {name: contents(one) for name, one in row._state.fields_cache.items()}
    return type(row), columns, related, row._state.adding


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (Run, {"workflow": Workflow(pk=3), "started_by": User(pk=4), "trigger": "api"}),
        (Run, {"workflow_id": 3, "started_by": None, "id": "chosen"}),
        (Note, {"review": Review(pk="r"), "by": "ann"}),
        (Wakeup, {"run_id": "r"}),
        (Entry, {"actor": "ann"}),
    ],
)
def test_a_new_one_has_its_own_defaults(model, given):
    earlier, quick = unsaved(model, **given), unsaved(model, **given)
    fresh = {
        name: value
        for name, value in vars(quick).items()
        if name not in given and (isinstance(value, datetime) or (name == "id" and value))
    }
    assert all(value is not getattr(earlier, name) for name, value in fresh.items())
    assert contents(quick) == contents(model(**given, **fresh))


def test_a_misspelt_field_is_refused():
    with pytest.raises(AssertionError):
        unsaved(Run, trigger_="api")


def test_a_lookup_gives_what_its_query_gives(transactional_db):
    admin = add_user("admin", ["admin"], None, by="the tests")
    create_workflow("pay", invoice_flow(), by=admin)
    Workflow.objects.create(slug="unpublished")
    run = start_run(Start("pay", ACME, by=admin, trigger="api"))
    queries = [
        (Run.objects.select_related("workflow__latest", "started_by"), "pk", run.pk),
        (Run.objects.select_related("version").only("status", "version__number"), "pk", run.pk),
        (Workflow.objects.select_related("latest").defer("latest__text"), "slug", "pay"),
        (Workflow.objects.select_related("latest"), "slug", "unpublished"),
    ]
    for rows, field, key in queries:
        found = Lookup(rows.all, field).all([key, "missing"])
        assert list(map(contents, found)) == [contents(rows.get(**{field: key}))]
    assert Lookup(Run.objects.only("status").all).first(run.pk).trigger == "api"
