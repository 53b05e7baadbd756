from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_owners"),
        ("triggers", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("send_at__isnull", False)),
                fields=["receiver", "send_at"],
                name="message_due",
            ),
        ),
    ]
