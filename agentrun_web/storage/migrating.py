"""Opening the database for this release."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from agentrun_web.refusals import Conflict
from agentrun_web.storage import keys, locks
from agentrun_web.storage.backups import write_backup
from agentrun_web.storage.models import Installation

logger = logging.getLogger(__name__)


def migrate() -> None:
    """Bring the database up to date. Safe when several commands start at once."""
    migrate_tables()
    keys.generate_missing()
    if settings.ON_POSTGRES:
        _require_same_keys()


def migrate_tables(*, back_up: bool = True) -> None:
    with _alone():
        applied, is_behind = _state()
        if is_behind and applied and back_up and not settings.ON_POSTGRES:
            backup = settings.DATA_DIR / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.zip"
            write_backup(backup)
            logger.warning("Upgrading the database. It has been backed up as %s", backup)
        if is_behind:
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def require_this_release() -> None:
    """For a command that must leave the database as it is."""
    if _state()[1]:
        raise Conflict("This database is empty, or an older release's. Use that release for this.")
    _require_same_keys()


def _state() -> tuple[int, bool]:
    """How many migrations have been applied, and whether any remain."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if set(loader.applied_migrations) - set(loader.disk_migrations):
        raise Conflict("A newer release of AgentRun Web wrote this data. Upgrade first.")
    return len(loader.applied_migrations), bool(executor.migration_plan(loader.graph.leaf_nodes()))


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
