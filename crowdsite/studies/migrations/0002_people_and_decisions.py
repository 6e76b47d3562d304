import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("topic", models.CharField(max_length=20)),
                ("subject", models.CharField(blank=True, max_length=100)),
                ("value", models.JSONField(null=True)),
                ("before", models.JSONField(null=True)),
                ("undone", models.BooleanField(default=False)),
                ("text", models.TextField()),
                ("about", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="FormPost",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(auto_now_add=True, db_index=True)),
                ("led_to", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "cohort",
                    models.CharField(
                        choices=[("main", "Main"), ("confirm", "Confirmation"), ("test", "Test")],
                        max_length=10,
                    ),
                ),
                ("paid", models.PositiveIntegerField()),
                ("code_hash", models.CharField(blank=True, db_index=True, max_length=64)),
                (
                    "route",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("open", "Anyone with the link"),
                            ("team", "A named team, by personal links only"),
                            ("prolific", "Prolific"),
                            ("connect", "CloudResearch Connect"),
                            ("sona", "SONA"),
                        ],
                        max_length=10,
                    ),
                ),
                ("platform_id", models.CharField(blank=True, max_length=64)),
                ("submission", models.CharField(blank=True, max_length=64)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("token_hash", models.CharField(blank=True, max_length=64)),
                (
                    "exit",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("finished", "Finished"),
                            ("no_work", "No work left"),
                            ("failed", "Failed checks"),
                            ("skipped", "Skipped everything"),
                        ],
                        max_length=10,
                    ),
                ),
                ("checks_failed", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="participant",
            name="one_person",
        ),
        migrations.AddField(
            model_name="lease",
            name="sent",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="ledger",
            name="attendance",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="ledger",
            name="complete",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="ledger",
            name="computed_attendance",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="ledger",
            name="engine",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="ledger",
            name="wants_newcomers",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="participant",
            name="checks_given",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="is_out",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="participant",
            name="paid",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="skips",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="submission",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AlterField(
            model_name="link",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("open", "Open"),
                    ("personal", "Personal"),
                    ("test", "Test"),
                    ("confirm", "Confirm"),
                    ("invite", "Invite"),
                    ("results", "Results"),
                    ("retired", "Retired"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="exit",
            field=models.CharField(
                blank=True,
                choices=[
                    ("finished", "Finished"),
                    ("no_work", "No work left"),
                    ("failed", "Failed checks"),
                    ("skipped", "Skipped everything"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(models.Q(("platform_id", ""), _negated=True), ("number__gt", 0)),
                fields=("study", "platform_id"),
                name="one_person",
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="decisions",
                to="studies.study",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="decision",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, to="studies.decision"
            ),
        ),
        migrations.AddField(
            model_name="receipt",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="receipts",
                to="studies.study",
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["study", "topic", "subject"], name="decision_subject"),
        ),
    ]
