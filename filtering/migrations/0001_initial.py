import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import filtering.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Setup",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="filtering",
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                (
                    "strategy",
                    models.CharField(default=filtering.models.default_strategy, max_length=20),
                ),
                (
                    "sureness",
                    models.CharField(
                        choices=[
                            ("quick", "Quick: the fewest votes, and a few more mistakes"),
                            ("standard", "Standard: a good balance for most studies"),
                            ("careful", "Careful: more votes, and the fewest mistakes"),
                        ],
                        default="standard",
                        max_length=10,
                    ),
                ),
                ("rejection_is_worse", models.BooleanField(default=False)),
                (
                    "known_percent",
                    models.PositiveSmallIntegerField(
                        default=5,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(50),
                        ],
                    ),
                ),
                ("items", models.PositiveIntegerField(default=0)),
                ("repeats", models.PositiveIntegerField(default=0)),
                ("columns", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("drawn", models.DateTimeField(auto_now_add=True)),
                ("kept", models.PositiveIntegerField()),
                ("rejected", models.PositiveIntegerField()),
                ("fingerprint", models.CharField(max_length=64)),
                ("sample", models.JSONField()),
                ("sample_kept", models.JSONField()),
                ("judgements", models.JSONField(default=list)),
                ("ended", models.BooleanField(default=False)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audits",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Criterion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("version", models.PositiveSmallIntegerField(default=1)),
                ("retired", models.BooleanField(default=False)),
                ("text", models.CharField(max_length=300)),
                ("guidance", models.TextField(blank=True, max_length=2000)),
                (
                    "wanted",
                    models.CharField(
                        choices=[("yes", "Yes"), ("no", "No")], default="yes", max_length=3
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_criteria",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number", "version"],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("own_id", models.CharField(blank=True, max_length=200)),
                ("title", models.CharField(blank=True, max_length=1000)),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "override",
                    models.CharField(
                        blank=True,
                        choices=[("kept", "Kept"), ("rejected", "Rejected")],
                        max_length=10,
                    ),
                ),
                ("override_reason", models.CharField(blank=True, max_length=500)),
                ("image", models.CharField(blank=True, max_length=32)),
                ("image_description", models.CharField(blank=True, max_length=300)),
                ("link", models.CharField(blank=True, max_length=2000)),
                ("text", models.TextField(blank=True, max_length=50000)),
                ("fields", models.JSONField(blank=True, default=list)),
                ("columns", models.JSONField(default=dict)),
                ("ris", models.JSONField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_items",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Known",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answer", models.CharField(choices=[("yes", "Yes"), ("no", "No")], max_length=3)),
                ("practice", models.BooleanField(default=False)),
                ("explanation", models.TextField(blank=True, max_length=1000)),
                (
                    "criterion",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known",
                        to="filtering.criterion",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known",
                        to="filtering.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "answer",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="studies.answer",
                    ),
                ),
                ("value", models.SmallIntegerField()),
                ("option", models.TextField()),
                (
                    "criterion",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="filtering.criterion",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="filtering.item",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="criterion",
            index=models.Index(fields=["study", "number"], name="criterion_number"),
        ),
        migrations.AddConstraint(
            model_name="criterion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired", False)),
                fields=("study", "number"),
                name="one_criterion",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("override", ""), _negated=True),
                fields=["study", "override"],
                name="item_override",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="one_item"),
        ),
        migrations.AddConstraint(
            model_name="known",
            constraint=models.UniqueConstraint(fields=("item", "criterion"), name="one_known"),
        ),
    ]
