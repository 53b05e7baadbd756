"""Fixtures for real servers and a real browser. In-process tests use `transactional_db`."""

import itertools
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

from tests.support.bank import Bank
from tests.support.postgres import ON_POSTGRES
from tests.support.server import Server, seed

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
expect.set_options(timeout=30_000)

_QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]


def pytest_collection_modifyitems(config, items):
    other = "sqlite_only" if ON_POSTGRES else "postgres_only"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]


def pytest_terminal_summary(terminalreporter):
    if terminalreporter.stats.get("skipped") and os.environ.get("AGENTRUN_TEST_NO_SKIPS"):
        terminalreporter.write_line("Skipped tests count as failures here.", red=True)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and os.environ.get("AGENTRUN_TEST_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Postgres cannot drop a database that the writer is connected to. Its whole folder goes."""
    return ON_POSTGRES


@pytest.fixture(scope="session")
def seeded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seed") / "data"
    return folder, seed(folder)


def _servers(seeded, folder):
    started = []
    names = itertools.count()

    def start(**environment):
        started.append(Server.from_seed(seeded, folder / f"data-{next(names)}", environment))
        return started[-1].start()

    yield start
    for server in started:
        server.kill()
        print(server.output)


@pytest.fixture
def start_server(seeded, tmp_path):
    """`start_server(NAME="value")` gives this test a server of its own, to crash or configure."""
    yield from _servers(seeded, tmp_path)


@pytest.fixture(scope="module")
def start_module_server(seeded, tmp_path_factory):
    yield from _servers(seeded, tmp_path_factory.mktemp("server"))


@pytest.fixture(scope="module")
def server(start_module_server):
    """One server for all the tests of a module."""
    return start_module_server()


@pytest.fixture
def api(server):
    return server.api()


@pytest.fixture
def bank():
    with Bank() as bank:
        yield bank


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright lives, this thread can run no other event loop."""
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=_QUIET_CHROMIUM)


@pytest.fixture
def open_page(browser):
    """`open_page(server, "reviewer", "/inbox/")`: signed in as that user, or as nobody for None.

    A script error or a breach of the content security policy fails the test.
    """
    contexts, faults = [], []

    def note_policy_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(server, user, path="/", **options):
        options.setdefault("viewport", {"width": 1400, "height": 900})
        contexts.append(browser.new_context(base_url=server.url, **options))
        if user:
            session = server.people[user]["session"]
            contexts[-1].add_cookies([{"name": "sessionid", "value": session, "url": server.url}])
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note_policy_breach)
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
