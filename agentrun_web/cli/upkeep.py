"""Backing up, restoring, upgrading and moving an installation."""

import argparse
import json
import os
from pathlib import Path

from django.conf import settings
from django.db import connection

from agentrun_web.accounts.models import User
from agentrun_web.actions.restoring import note_restore, resume_restored_runs
from agentrun_web.audit import log
from agentrun_web.cli.people import active_user
from agentrun_web.refusals import Conflict, NotFound
from agentrun_web.runs.models import UNFINISHED, Run
from agentrun_web.storage import backups, copying, keys, migrating
from agentrun_web.storage.data_folder import SQLITE_FILE, has_sqlite_data, only_server
from agentrun_web.storage.writer import write

_MOVED_FILE = "moved-to-postgres.sqlite3"


def migrate(arguments: argparse.Namespace) -> int:
    if arguments.restored:
        migrating.migrate_tables(back_up=False)
        note_restore()
    else:
        migrating.migrate()
    return _say(arguments, "The database is up to date.")


def back_up(arguments: argparse.Namespace) -> int:
    if not settings.ON_POSTGRES and not has_sqlite_data():
        raise NotFound(f"There is no data in {settings.DATA_DIR}. Is AGENTRUN_DATA_DIR right?")
    if settings.ON_POSTGRES:
        migrating.require_this_release()
    path = Path(arguments.file).absolute()
    backups.write_backup(path)
    return _say(arguments, f"Wrote {path}. It holds the keys too: keep it safe.", file=str(path))


def restore(arguments: argparse.Namespace) -> int:
    if settings.ON_POSTGRES and has_sqlite_data():
        raise Conflict(f"{settings.DATA_DIR} holds another installation. Use an empty folder.")
    with only_server(), backups.scratch_folder() as unpacked:
        _require_empty_database()
        backups.unpack_backup(Path(arguments.file), unpacked)
        backups.migrate_apart(unpacked, "--restored")
        for name in keys.FILES:
            os.replace(unpacked / name, settings.DATA_DIR / name)
        if settings.ON_POSTGRES:
            copying.copy_from_file(unpacked / SQLITE_FILE)
            migrating.adopt_keys()
        else:
            _move_sqlite(unpacked / SQLITE_FILE, settings.DATA_DIR / SQLITE_FILE)
    paused = Run.objects.filter(status__in=UNFINISHED).count()
    news = f" Once the server runs, {paused:,} unfinished runs will ask an admin in the inbox."
    return _say(arguments, "Restored." + news * bool(paused), paused=paused)


def move_to_postgres(arguments: argparse.Namespace) -> int:
    if not settings.ON_POSTGRES:
        raise Conflict("Set DATABASE_URL to the Postgres database that the data should move to.")
    if not has_sqlite_data():
        raise NotFound(f"There is no SQLite data in {settings.DATA_DIR}.")
    with only_server():
        _require_empty_database()
        backups.migrate_apart(settings.DATA_DIR)
        copying.copy_from_file(settings.DATA_DIR / SQLITE_FILE)
        migrating.adopt_keys()
        # Left in place, a server started without DATABASE_URL would do the waiting runs again.
        _move_sqlite(settings.DATA_DIR / SQLITE_FILE, settings.DATA_DIR / _MOVED_FILE)
    runs = Run.objects.count()
    write(lambda: log.record(log.COMMAND_LINE, "database.moved", "", runs=runs))
    news = f"Moved everything, with {runs:,} runs. Start `agentrun serve` and `agentrun worker`."
    return _say(arguments, f"{news}\nThe old file is {settings.DATA_DIR / _MOVED_FILE}.", runs=runs)


def resume_restored(arguments: argparse.Namespace) -> int:
    resumed = resume_restored_runs(by=active_user(arguments.admin))
    return _say(arguments, f"{resumed:,} runs go on.", resumed=resumed)


def adopt_keys(arguments: argparse.Namespace) -> int:
    migrating.migrate_tables()
    migrating.adopt_keys()
    write(lambda: log.record(log.COMMAND_LINE, "keys.replaced", ""))
    return _say(arguments, "The database now goes with these keys. Enter each secret again.")


def _require_empty_database() -> None:
    migrating.migrate_tables()
    if User.objects.exists() or Run.objects.exists():
        place = "The Postgres database" if settings.ON_POSTGRES else str(settings.DATA_DIR)
        raise Conflict(f"{place} already has users or runs. Nothing was changed: use an empty one.")
    connection.close()


def _move_sqlite(source: Path, target: Path) -> None:
    """With its log, which may hold the latest commits, and which no other file may inherit."""
    for ending in ("-wal", "-shm", ""):
        Path(f"{target}{ending}").unlink(missing_ok=True)
        if Path(f"{source}{ending}").exists():
            os.replace(f"{source}{ending}", f"{target}{ending}")


def _say(arguments: argparse.Namespace, words: str, **facts: object) -> int:
    print(json.dumps({"ok": True, **facts}) if arguments.json else words)
    return 0
