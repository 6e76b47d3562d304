"""Fields get plainer names. Their columns keep theirs."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0003_count_pay_and_progress")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("ledger", "head", "last_seq"),
                migrations.AlterField(
                    "ledger",
                    "last_seq",
                    models.PositiveBigIntegerField(db_column="head", default=0),
                ),
                migrations.RenameField("ledger", "odds", "study_weights"),
                migrations.AlterField(
                    "ledger", "study_weights", models.JSONField(db_column="odds", default=list)
                ),
                migrations.RenameField("lease", "about", "merged_question"),
                migrations.AlterField(
                    "lease",
                    "merged_question",
                    models.CharField(blank=True, db_column="about", max_length=100),
                ),
                migrations.RenameField("change", "about", "mentions"),
                migrations.AlterField(
                    "change", "mentions", models.TextField(blank=True, db_column="about")
                ),
                migrations.RenameField("decision", "about", "mentions"),
                migrations.AlterField(
                    "decision", "mentions", models.TextField(blank=True, db_column="about")
                ),
            ]
        )
    ]
