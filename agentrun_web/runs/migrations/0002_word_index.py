from typing import Any

from django.db import migrations

_STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE runs_words USING fts5("
        "text, content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1')"
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX runs_words ON runs_searchtext USING gin (text gin_trgm_ops) WHERE catalogued",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in _STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [migrations.RunPython(create)]
