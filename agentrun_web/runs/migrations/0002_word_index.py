from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [
        migrations.RunSQL(
            "CREATE VIRTUAL TABLE runs_words USING fts5("
            "text, content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1')",
            "DROP TABLE runs_words",
        ),
    ]
