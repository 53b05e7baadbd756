from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0003_spot_checks"),
        ("runs", "0004_owners"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["run", "status", "id"], name="review_by_run"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("type", "spot_check")),
                fields=["workflow_slug", "status"],
                name="spot_check_by_workflow",
            ),
        ),
    ]
