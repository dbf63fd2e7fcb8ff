"""The owner's entries and ratings change only in a transaction that is marked as theirs."""

from alembic import op

revision = "0003"
down_revision = "0002"

_MACHINE = "NOT EXISTS (SELECT 1 FROM marks WHERE name = 'owner_acts')"
_REFUSAL = "only the owner may change this"
# Anybody may count a confirmation; every other column is the owner's.
_WORDS = (
    "id, kind, text, reason, alternatives, advice, progress, severity, topic, field, lifetime, "
    "trust, writer, state, replaced_by, gist, quote_hash, created_at"
)


def upgrade() -> None:
    sqlite = op.get_bind().dialect.name == "sqlite"
    if not sqlite:
        op.execute(
            f"CREATE FUNCTION owner_outranks() RETURNS trigger AS $$ BEGIN IF {_MACHINE} THEN "
            f"RAISE integrity_constraint_violation USING MESSAGE = '{_REFUSAL}'; END IF; "
            "RETURN COALESCE(NEW, OLD); END $$ LANGUAGE plpgsql"
        )
    for table, column, update in (
        ("memories", "trust", f"UPDATE OF {_WORDS}"),
        ("ratings", "rater", "UPDATE"),
    ):
        old, new = f"OLD.{column} = 'owner'", f"NEW.{column} = 'owner'"
        if sqlite:  # Its OR REPLACE removes a row without firing the trigger for deletions.
            new += f" OR EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id AND {column} = 'owner')"
        for event, theirs in (("INSERT", new), (update, f"{old} OR {new}"), ("DELETE", old)):
            name = f"{table}_{event.split()[0].lower()}_by_owner"
            head = f"CREATE TRIGGER {name} BEFORE {event} ON {table} FOR EACH ROW"
            op.execute(
                f"{head} WHEN ({theirs}) AND {_MACHINE} "
                f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
                if sqlite
                else f"{head} WHEN ({theirs}) EXECUTE FUNCTION owner_outranks()"
            )
        if not sqlite:  # TRUNCATE fires no trigger for its rows.
            head = f"CREATE TRIGGER {table}_truncate_by_owner BEFORE TRUNCATE ON {table}"
            op.execute(f"{head} EXECUTE FUNCTION owner_outranks()")
