"""A backup is one zip file: the keys, and the data as a SQLite file whichever database it is from.

So a backup from either database can be restored into either, with no other program.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings

from agentrun_web.refusals import Conflict, invalid
from agentrun_web.storage import copying, keys
from agentrun_web.storage.data_folder import SQLITE_FILE

CONTENTS = (SQLITE_FILE, *keys.FILES)


def write_backup(path: Path) -> None:
    """The file appears whole or not at all, and only this user can read it."""
    if path.exists():
        raise Conflict(f"{path} exists already. Choose another name.")
    if not path.parent.is_dir():
        raise invalid("", f"There is no folder {path.parent}.")
    with scratch_folder() as folder, NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        try:
            _snapshot(folder)
            with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                archive.write(folder / SQLITE_FILE, SQLITE_FILE)
                for name in keys.FILES:
                    archive.writestr(name, keys.key(name))
            partial.flush()
            os.fsync(partial.fileno())
        except BaseException:
            os.unlink(partial.name)
            raise
    os.replace(partial.name, path)


def _snapshot(folder: Path) -> None:
    if settings.ON_POSTGRES:
        migrate_apart(folder)
        copying.copy_to_file(folder / SQLITE_FILE)
        return
    with (
        closing(sqlite3.connect(settings.DATA_DIR / SQLITE_FILE, timeout=30)) as live,
        closing(sqlite3.connect(folder / SQLITE_FILE)) as copy,
    ):
        live.backup(copy)


def unpack_backup(path: Path, folder: Path) -> None:
    try:
        with ZipFile(path) as archive:
            for name in CONTENTS:
                (folder / name).touch(mode=0o600)
                with archive.open(name) as packed, (folder / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
                    file.flush()
                    os.fsync(file.fileno())
    except (BadZipFile, EOFError, KeyError, zlib.error) as error:
        raise invalid("", f"{path} is damaged, or is no backup: {error.args[0]}.") from None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Inside the data folder, where it is private and a move from it is atomic."""
    with TemporaryDirectory(dir=settings.DATA_DIR, prefix="scratch-") as folder:
        yield Path(folder)


def migrate_apart(folder: Path, *options: str) -> None:
    """`agentrun migrate` on the SQLite file of a data folder. A process has only one database."""
    done = subprocess.run(
        [sys.executable, "-m", "agentrun_web", "migrate", *options],
        env=os.environ | {"AGENTRUN_DATA_DIR": str(folder), "DATABASE_URL": ""},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Conflict(done.stderr.strip().removeprefix("agentrun: "))
