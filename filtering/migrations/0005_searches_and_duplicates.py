import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("filtering", "0004_reading_the_items"),
        ("studies", "0005_design_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="discarded",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="duplicate_of",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="duplicates",
                to="filtering.item",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="text_lender",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="reference",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="item",
            name="removed",
            field=models.CharField(blank=True, max_length=500),
        ),
        migrations.CreateModel(
            name="DoubtfulPair",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("are_different", models.BooleanField(default=False)),
                (
                    "first",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="filtering.item",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="filtering.item",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="doubtful_pairs",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Search",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("source", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("database", "A database"),
                            ("register", "A register of studies"),
                            ("other", "Another method, such as citations or websites"),
                        ],
                        default="database",
                        max_length=10,
                    ),
                ),
                ("date", models.DateField(blank=True, null=True)),
                ("update", models.PositiveSmallIntegerField(default=0)),
                ("unusable", models.PositiveIntegerField(default=0)),
                ("dropped", models.PositiveIntegerField(default=0)),
                ("is_finished", models.BooleanField(default=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_searches",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["update", "pk"],
            },
        ),
        migrations.AddField(
            model_name="item",
            name="search",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="records",
                to="filtering.search",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                fields=["study", "number", "duplicate_of", "discarded", "removed", "search"],
                name="item_standing",
            ),
        ),
    ]
