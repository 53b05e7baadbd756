"""The folder that holds the database and the keys."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from agentrun_web.refusals import Conflict

SQLITE_FILE = "agentrun.sqlite3"


def data_folder() -> Path:
    chosen = os.environ.get("AGENTRUN_DATA_DIR")
    folder = Path(chosen).expanduser().absolute() if chosen else user_data_path("agentrun-web")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def private_file(name: str) -> Path:
    """A file in the data folder that only this user can read, made empty if it is missing."""
    path = data_folder() / name
    # Never opened if it exists: closing a database file would drop this process's locks on it.
    if not path.exists():
        path.touch(mode=0o600)
    return path


def has_sqlite_data() -> bool:
    path = data_folder() / SQLITE_FILE
    return path.exists() and path.stat().st_size > 0


def only_server() -> AbstractContextManager[object]:
    """On SQLite a second runner would take the first one's runs for crashed ones."""
    try:
        return FileLock(data_folder() / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(f"Another server is already using {data_folder()}.") from None


def stored_key(name: str, generate: Callable[[], str]) -> str:
    """The key of that name, generated on first use."""
    path = private_file(name)
    with FileLock(data_folder() / "keys.lock"), path.open("r+") as file:
        if not (key := file.read()):
            file.write(key := generate())
            file.flush()
            os.fsync(file.fileno())
    return key.strip()
