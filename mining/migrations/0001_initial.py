import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import mining.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Confirmation",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                ("support", models.FloatField()),
                ("confidence", models.FloatField()),
                ("ended", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Setup",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="mining",
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                (
                    "strategy",
                    models.CharField(default=mining.models.default_strategy, max_length=20),
                ),
                (
                    "support",
                    models.FloatField(
                        default=0.03,
                        validators=[
                            django.core.validators.MinValueValidator(0.0001),
                            django.core.validators.MaxValueValidator(0.99),
                        ],
                    ),
                ),
                (
                    "confidence",
                    models.FloatField(
                        default=0.3,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(0.99),
                        ],
                    ),
                ),
                (
                    "max_size",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(4),
                        ],
                    ),
                ),
                ("unit", models.CharField(default="days", max_length=40)),
                (
                    "period",
                    models.CharField(
                        choices=[
                            ("week", "The past week"),
                            ("month", "The past month"),
                            ("year", "The past year"),
                        ],
                        default="year",
                        max_length=10,
                    ),
                ),
                ("frequencies", models.JSONField(blank=True, default=list)),
                ("confidences", models.JSONField(blank=True, default=list)),
                ("screen", models.BooleanField(default=True)),
                (
                    "approve_after",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "open_share",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "open_decay",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Term",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.CharField(max_length=80)),
                ("folded", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("approved", "Approved"),
                            ("merged", "Merged"),
                            ("rejected", "Rejected"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("either", "Either"),
                            ("condition", "Condition"),
                            ("outcome", "Outcome"),
                        ],
                        default="either",
                        max_length=10,
                    ),
                ),
                ("starting", models.BooleanField(default=False)),
                ("decided", models.DateTimeField(null=True)),
                ("before", models.JSONField(default=dict)),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="synonyms",
                        to="mining.term",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="terms",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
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
                ("rule", models.CharField(max_length=100)),
                ("volunteered", models.BooleanField()),
                ("frequency", models.FloatField()),
                ("frequency_option", models.TextField()),
                ("confidence", models.FloatField(null=True)),
                ("confidence_option", models.TextField(blank=True)),
                ("terms", models.ManyToManyField(related_name="reports", to="mining.term")),
            ],
        ),
        migrations.CreateModel(
            name="ListedRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("given", "To be asked from the start"),
                            ("frozen", "To be confirmed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listed_rules",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "purpose", "key"), name="one_rule")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="term",
            constraint=models.UniqueConstraint(fields=("study", "folded"), name="one_term"),
        ),
    ]
