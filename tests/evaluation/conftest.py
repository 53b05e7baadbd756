import pytest

from tests.evaluation.flows import as_told
from tests.support.models import Judge


@pytest.fixture(scope="module")
def jev():
    with Judge(as_told) as jev:
        yield jev


@pytest.fixture(scope="module")
def server(start_module_server, jev):
    """It has a judge but no other model, so a person stands in for an agent."""
    return start_module_server(**jev.environment)
