"""Opening the database for this release."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from agentrun_web.refusals import Conflict
from agentrun_web.storage import keys, locks
from agentrun_web.storage.models import Installation


def migrate() -> None:
    """Bring the database up to date. Safe when several commands start at once."""
    migrate_tables()
    if settings.ON_POSTGRES:
        _require_same_keys()


def migrate_tables() -> None:
    with _alone():
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if set(loader.applied_migrations) - set(loader.disk_migrations):
            place = "this database" if settings.ON_POSTGRES else settings.DATA_DIR
            raise Conflict(f"A newer release wrote the data in {place}. Upgrade first.")
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def adopt_keys() -> None:
    """Make this data folder's keys the ones that go with the database."""
    Installation.objects.update_or_create(pk=1, defaults={"key_digest": keys.digest()})


def _require_same_keys() -> None:
    ours = keys.digest()
    installation, _ = Installation.objects.get_or_create(pk=1, defaults={"key_digest": ours})
    if installation.key_digest != ours:
        raise Conflict(
            f"The keys in {settings.DATA_DIR} are not those of this database. Copy "
            f"{', '.join(keys.FILES)} there from a machine that has them. If they are lost for "
            "good, run `agentrun adopt-keys`."
        )


@contextmanager
def _alone() -> Iterator[None]:
    if not settings.ON_POSTGRES:
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    locks.allow_long_transactions()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [locks.number_of("migrating")])
    try:
        yield
    finally:
        connection.close()  # which lets go of the lock
