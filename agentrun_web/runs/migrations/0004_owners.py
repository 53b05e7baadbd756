from typing import Any

from django.db import migrations, models

_OFFER_QUEUED_RUNS = """
    CREATE FUNCTION agentrun_offer(run_id text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
        PERFORM procrastinate_defer_jobs_v1(ARRAY[
            ROW('runs', 'stretch', 0, NULL, NULL, jsonb_build_object('run_id', run_id), NULL)
        ]::procrastinate_job_to_defer_v1[]);
    END $$;
    CREATE FUNCTION agentrun_offer_new() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM agentrun_offer(NEW.id);
        RETURN NULL;
    END $$;
    CREATE TRIGGER offer_when_queued AFTER INSERT OR UPDATE OF status, is_held ON runs_run
    FOR EACH ROW WHEN (NEW.status = 'queued' AND NOT NEW.is_held)
    EXECUTE FUNCTION agentrun_offer_new();
"""


def offer_queued_runs(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(_OFFER_QUEUED_RUNS)


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_references_and_holds"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="crashed_at_seq",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="crashes",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="owner",
            field=models.CharField(blank=True, max_length=28),
        ),
        migrations.RunPython(offer_queued_runs),
    ]
