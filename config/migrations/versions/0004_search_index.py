"""The search index."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "passages",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("outside", sa.Boolean(), nullable=False),
        sa.Column("field", sa.Text(), nullable=True),
        sa.Column("stream", sa.Text(), nullable=True),
        sa.Column("position", sa.Integer(), nullable=True),
        sa.Column("imported_id", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_passages")),
        sa.UniqueConstraint("ref", name=op.f("uq_passages_ref")),
        sa.UniqueConstraint("stream", "imported_id", name=op.f("uq_passages_stream_imported_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_passages_at"), "passages", ["at"], unique=False)
    op.create_index(op.f("ix_passages_field"), "passages", ["field"], unique=False)
    op.create_index(
        op.f("ix_passages_stream_position"), "passages", ["stream", "position"], unique=False
    )
    op.create_table(
        "vectors",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("passage_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("of_entry", sa.Boolean(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["passage_id"], ["passages.id"], name=op.f("fk_vectors_passage_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_vectors")),
        sa.UniqueConstraint("passage_id", name=op.f("uq_vectors_passage_id")),
        sqlite_autoincrement=True,
    )
    for statement in _SQLITE if op.get_bind().dialect.name == "sqlite" else _POSTGRESQL:
        op.execute(statement)


# Terms arrive stemmed and folded, so the database only splits them at spaces.
_SQLITE = (
    """CREATE VIRTUAL TABLE passage_terms USING fts5(
        terms, content=passages, content_rowid=id, tokenize=ascii, detail=none, columnsize=0
    )""",
    """CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_terms (rowid, terms) VALUES (new.id, new.terms);
    END""",
    """CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
        INSERT INTO passage_terms (passage_terms, rowid, terms)
        VALUES ('delete', old.id, old.terms);
    END""",
)
_POSTGRESQL = ("CREATE INDEX passage_terms ON passages USING gin (string_to_array(terms, ' '))",)
