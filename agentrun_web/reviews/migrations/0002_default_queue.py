from typing import Any

from django.db import migrations


def add_default_queue(apps: Any, schema_editor: Any) -> None:
    queues = apps.get_model("reviews", "Queue").objects.using(schema_editor.connection.alias)
    queues.create(name="default", has_every_reviewer=True)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0001_initial")]

    operations = [migrations.RunPython(add_default_queue, migrations.RunPython.noop)]
