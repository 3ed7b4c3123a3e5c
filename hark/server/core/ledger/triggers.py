"""Database triggers that make the event table append-only.

SQLite drops a table's triggers when a migration rebuilds it; such a migration must install again.
"""

from django.db.backends.base.base import BaseDatabaseWrapper

_INSTALL = {
    "sqlite": [
        f"""CREATE TRIGGER IF NOT EXISTS ledger_no_{verb} BEFORE {verb} ON ledger_event
            BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"""
        for verb in ("update", "delete")
    ],
    "postgresql": [
        """CREATE OR REPLACE FUNCTION ledger_refuse() RETURNS trigger LANGUAGE plpgsql AS
           $$ BEGIN RAISE 'the ledger is append-only' USING ERRCODE = 'restrict_violation'; END $$
        """,
        """CREATE OR REPLACE TRIGGER ledger_append_only
           BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger_event EXECUTE FUNCTION ledger_refuse()""",
    ],
}
_REMOVE = {
    "sqlite": [f"DROP TRIGGER IF EXISTS ledger_no_{verb}" for verb in ("update", "delete")],
    "postgresql": ["DROP FUNCTION IF EXISTS ledger_refuse CASCADE"],
}


def install(connection: BaseDatabaseWrapper) -> None:
    for statement in _INSTALL[connection.vendor]:
        connection.cursor().execute(statement)


def remove(connection: BaseDatabaseWrapper) -> None:
    for statement in _REMOVE[connection.vendor]:
        connection.cursor().execute(statement)
