import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import crowdsite.studies.models.study


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Browser",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("code_hash", models.CharField(max_length=64, unique=True)),
                ("vouched", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=crowdsite.studies.models.study.new_token, max_length=32, unique=True
                    ),
                ),
                ("slug", models.SlugField(max_length=60, unique=True)),
                ("kind", models.CharField(max_length=20)),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=crowdsite.studies.models.study.new_seed,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2147483647),
                        ],
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("by hand", "it was closed by hand"),
                            ("budget", "its budget is spent"),
                            ("complete", "nothing is left to ask"),
                        ],
                        max_length=10,
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("launched", models.DateTimeField(null=True)),
                ("title", models.CharField(max_length=150)),
                ("instructions", models.TextField(blank=True, max_length=5000)),
                (
                    "language",
                    models.CharField(
                        choices=[
                            ("en", "English"),
                            ("es", "Español"),
                            ("de", "Deutsch"),
                            ("he", "עברית"),
                        ],
                        default="en",
                        max_length=8,
                    ),
                ),
                ("consent", models.TextField(blank=True, max_length=20000)),
                ("background", models.JSONField(blank=True, default=list)),
                ("wording", models.JSONField(blank=True, default=dict)),
                (
                    "questions",
                    models.PositiveIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "attention_checks",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                (
                    "budget",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                    ),
                ),
                (
                    "cost_per_answer",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        max_digits=8,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "max_participants",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        choices=[
                            ("open", "Anyone with the link"),
                            ("team", "A named team, by personal links only"),
                            ("prolific", "Prolific"),
                            ("connect", "CloudResearch Connect"),
                            ("sona", "SONA"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("id_parameter", models.SlugField(blank=True, db_index=False, max_length=40)),
                ("exit_finished", models.CharField(blank=True, max_length=1000)),
                ("exit_no_work", models.CharField(blank=True, max_length=1000)),
                ("exit_declined", models.CharField(blank=True, max_length=1000)),
                ("exit_failed", models.CharField(blank=True, max_length=1000)),
            ],
            options={
                "verbose_name_plural": "studies",
            },
        ),
        migrations.CreateModel(
            name="Ledger",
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
                ("head", models.PositiveBigIntegerField(default=0)),
                ("cursor", models.PositiveBigIntegerField(default=0)),
                ("epoch", models.PositiveBigIntegerField(default=1)),
                ("computed_epoch", models.PositiveBigIntegerField(default=0)),
                ("version", models.PositiveBigIntegerField(default=0)),
                ("behind_since", models.DateTimeField(null=True)),
                ("error", models.CharField(blank=True, max_length=200)),
                ("odds", models.JSONField(default=list)),
                ("enrolled", models.PositiveIntegerField(default=0)),
                ("erased", models.PositiveIntegerField(default=0)),
                ("spent", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="StoredResults",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="results",
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                ("summary", models.JSONField()),
                ("people", models.JSONField()),
                ("columns", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40)),
                ("arguments", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("heartbeat", models.DateTimeField(auto_now_add=True)),
                ("progress", models.FloatField(default=0)),
                ("result", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("by", models.CharField(blank=True, max_length=150)),
                ("text", models.TextField()),
                ("about", models.TextField(blank=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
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
                            ("open", "Open"),
                            ("personal", "Personal"),
                            ("test", "Test"),
                            ("confirm", "Confirm"),
                            ("invite", "Invite"),
                            ("results", "Results"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=crowdsite.studies.models.study.new_token, max_length=32, unique=True
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100)),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Viewer"), (2, "Editor"), (3, "Owner")], null=True
                    ),
                ),
                ("places", models.PositiveIntegerField(null=True)),
                ("revoked", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Viewer"), (2, "Editor"), (3, "Owner")]
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="studies.study",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Milestone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answers", models.PositiveBigIntegerField()),
                ("summary", models.JSONField()),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="milestones",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "cohort",
                    models.CharField(
                        choices=[("main", "Main"), ("confirm", "Confirmation"), ("test", "Test")],
                        default="main",
                        max_length=10,
                    ),
                ),
                (
                    "route",
                    models.CharField(
                        choices=[
                            ("open", "Anyone with the link"),
                            ("team", "A named team, by personal links only"),
                            ("prolific", "Prolific"),
                            ("connect", "CloudResearch Connect"),
                            ("sona", "SONA"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("platform_id", models.CharField(blank=True, max_length=64)),
                ("consented", models.DateTimeField(auto_now_add=True)),
                ("background", models.JSONField(null=True)),
                ("turns", models.PositiveIntegerField(default=0)),
                ("sitting_began", models.PositiveIntegerField(default=0)),
                ("answered", models.PositiveIntegerField(default=0)),
                ("target", models.PositiveIntegerField()),
                ("last_seq", models.PositiveBigIntegerField(default=0)),
                ("checks_failed", models.PositiveIntegerField(default=0)),
                ("waiting_since", models.DateTimeField(null=True)),
                (
                    "exit",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("finished", "Finished"),
                            ("no_work", "No work left"),
                            ("failed", "Failed checks"),
                        ],
                        max_length=10,
                    ),
                ),
                ("left_out", models.BooleanField(default=False)),
                ("trusted", models.BooleanField(default=False)),
                (
                    "consent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, to="studies.consent"
                    ),
                ),
                (
                    "link",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="participant",
                        to="studies.link",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=crowdsite.studies.models.study.new_token, max_length=32, unique=True
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("question", "Question"),
                            ("practice", "Practice"),
                            ("attention", "Attention"),
                            ("confirm", "Confirm"),
                        ],
                        default="question",
                        max_length=10,
                    ),
                ),
                ("question", models.CharField(blank=True, max_length=100)),
                ("about", models.CharField(blank=True, max_length=100)),
                ("wording", models.JSONField()),
                ("holds_place", models.BooleanField()),
                ("issued", models.DateTimeField()),
                ("expires", models.DateTimeField()),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("answered", "Answered"),
                            ("skipped", "Skipped"),
                            ("undone", "Undone"),
                        ],
                        max_length=10,
                    ),
                ),
                ("turn", models.PositiveIntegerField(null=True)),
                (
                    "browser",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="studies.browser",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="studies.study",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="studies.participant",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="browser",
            name="participant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="browsers",
                to="studies.participant",
            ),
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveBigIntegerField()),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("question", "Question"),
                            ("practice", "Practice"),
                            ("attention", "Attention"),
                            ("confirm", "Confirm"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("seconds", models.FloatField()),
                ("undone", models.BooleanField(default=False)),
                ("correct", models.BooleanField(null=True)),
                (
                    "lease",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="studies.lease"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="studies.study",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="studies.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredOffer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("question", models.CharField(max_length=100)),
                ("rank", models.BigIntegerField()),
                ("quota", models.IntegerField()),
                ("weight", models.FloatField()),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="offers",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="one_version"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_role"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("number__gt", 0)), fields=("study", "number"), name="one_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("platform_id", ""), _negated=True),
                fields=("study", "platform_id"),
                name="one_person",
            ),
        ),
        migrations.AddIndex(
            model_name="lease",
            index=models.Index(fields=["participant", "turn"], name="lease_turns"),
        ),
        migrations.AddIndex(
            model_name="lease",
            index=models.Index(fields=["study", "outcome", "expires"], name="lease_live"),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(fields=("study", "seq"), name="one_seq"),
        ),
        migrations.AddIndex(
            model_name="storedoffer",
            index=models.Index(fields=["study", "rank"], name="offer_rank"),
        ),
        migrations.AddConstraint(
            model_name="storedoffer",
            constraint=models.UniqueConstraint(fields=("study", "question"), name="one_offer"),
        ),
    ]
