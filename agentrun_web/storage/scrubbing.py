from django.conf import settings
from django.db import connection


def clear_traces() -> None:
    """After an erasure: have the database let go of the old versions of what has changed."""
    with connection.cursor() as cursor:
        if settings.ON_POSTGRES:
            for table in connection.introspection.django_table_names(only_existing=True):
                cursor.execute(f"VACUUM (SKIP_LOCKED) {connection.ops.quote_name(table)}")
        else:  # SQLite overwrites what it deletes, but its log keeps old pages until emptied
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
