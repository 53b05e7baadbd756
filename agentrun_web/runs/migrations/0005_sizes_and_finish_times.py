from django.db import migrations, models

# All of a run's large values stand in for those of its input and output.
_SIZES = """
    UPDATE runs_run SET ends_bytes = large.size
    FROM (SELECT run_id, sum(length(payload)) AS size FROM runs_part GROUP BY run_id) large
    WHERE large.run_id = runs_run.id
"""
_FINISH_TIMES = """
    UPDATE runs_searchtext SET finished_at = run.finished_at
    FROM runs_run run WHERE run.id = run_id AND NOT catalogued
"""


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_owners")]

    operations = [
        migrations.AddField(
            model_name="run", name="ends_bytes", field=models.BigIntegerField(default=0)
        ),
        migrations.AddField(
            model_name="searchtext", name="finished_at", field=models.DateTimeField(null=True)
        ),
        migrations.AddIndex(
            model_name="searchtext",
            index=models.Index(
                condition=models.Q(("finished_at__isnull", False)),
                fields=["finished_at"],
                name="to_catalogue",
            ),
        ),
        migrations.RunSQL([_SIZES, _FINISH_TIMES], migrations.RunSQL.noop),
    ]
