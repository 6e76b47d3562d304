"""The items' words, and the stop. A study that has been launched goes on as it began."""

from typing import Any

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


def read_every_item(apps: Any, schema_editor: Any) -> None:
    launched = apps.get_model("filtering", "Setup").objects.exclude(study__state="draft")
    launched.update(use_text=False, find_percent=100)


class Migration(migrations.Migration):
    dependencies = [
        ("filtering", "0003_regrade_votes"),
        ("studies", "0005_design_version"),
    ]

    operations = [
        migrations.CreateModel(
            name="ItemTerms",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="terms",
                        serialize=False,
                        to="filtering.item",
                    ),
                ),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="audit",
            name="sample_unread",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="audit",
            name="unread",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="must_read",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="setup",
            name="batches",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="setup",
            name="find_percent",
            field=models.PositiveSmallIntegerField(
                default=95,
                validators=[
                    django.core.validators.MinValueValidator(50),
                    django.core.validators.MaxValueValidator(100),
                ],
            ),
        ),
        migrations.AddField(
            model_name="setup",
            name="use_text",
            field=models.BooleanField(default=True),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("must_read", True)),
                fields=["study", "number"],
                name="item_must_read",
            ),
        ),
        migrations.RunPython(read_every_item, migrations.RunPython.noop),
    ]
