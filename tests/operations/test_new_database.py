"""A new database is made from the models, and must be what the migrations would have made."""

from unittest import skipUnless

from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.test import TestCase

from crowdsite.studies.operations import upgrading


def schema(database):
    """Without the order of columns, or the names that Django makes up."""
    look, found = database.introspection, {}
    with database.cursor() as cursor:
        for table in look.table_names(cursor):
            columns = look.get_table_description(cursor, table)
            rules = look.get_constraints(cursor, table).values()
            found[table] = sorted(map(repr, columns)), sorted(map(repr, rules))
        cursor.execute("SELECT name FROM sqlite_master WHERE type IN ('trigger', 'view')")
        return found, cursor.fetchall()


@skipUnless(connection.vendor == "sqlite", "It needs a second database.")
class ANewDatabase(TestCase):
    maxDiff = None

    def test_it_equals_a_migrated_one(self):
        new = connections["new"] = connection.copy("new")
        self.addCleanup(connections.__delitem__, "new")
        new.settings_dict["NAME"] = ":memory:"
        upgrading.create_tables(new)
        self.assertEqual(schema(new), schema(connection))
        executor = MigrationExecutor(new)
        self.assertEqual(executor.migration_plan(executor.loader.graph.leaf_nodes()), [])
        new.connection.close()
