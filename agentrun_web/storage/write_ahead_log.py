"""SQLite's write-ahead log, which is reused from its start once it has reached 4 MB."""

import sqlite3
from contextlib import closing, suppress

from django.db import connection

_FILL_AND_UNDO = """
    PRAGMA wal_checkpoint;
    PRAGMA cache_size = 10;
    BEGIN IMMEDIATE;
    CREATE TABLE storage_padding (zeros BLOB);
    INSERT INTO storage_padding VALUES (zeroblob(4200000));
    ROLLBACK;
"""


def grow_to_full_size() -> None:
    """A commit that lengthens the file takes twice as long, as the file system must commit too.

    What migrations left in it is moved out now, and not during the first runs. The log goes when
    the last connection closes, so call this once another is open.
    """
    with (
        suppress(sqlite3.OperationalError),  # a full disk or a busy database makes it only slower
        closing(
            sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)
        ) as database,
    ):
        database.executescript(_FILL_AND_UNDO)
