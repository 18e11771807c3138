"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    """Make the tables."""
    op.create_table(
        "jobs",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("workspace", sa.String(64), nullable=False),
        sa.Column("kind", sa.String(8), nullable=False),
        sa.Column("status", sa.String(12), nullable=False),
        sa.Column("device", sa.String(4), nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("filename", sa.Text),
        sa.Column("upload", sa.Text),
        sa.Column("source_id", sa.String(32), index=True),
        sa.Column("parent_id", sa.String(32), index=True),
        sa.Column("idempotency_key", sa.String(255)),
        sa.Column("fingerprint", sa.String(64)),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("stage", sa.String(32), nullable=False),
        sa.Column("fraction", sa.Double, nullable=False),
        sa.Column("artifacts", sa.Text),
        sa.Column("result", sa.JSON),
        sa.Column("error", sa.JSON),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("sent_at", sa.Double),
        sa.Column("started_at", sa.Double),
        sa.Column("lease_until", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.Column("expired_at", sa.Double),
        sa.Column("purge_at", sa.Double, index=True),
        sa.Index("ix_jobs_status", "status", "id"),
        sa.Index("ix_jobs_workspace", "workspace", "id"),
        sa.Index("ix_jobs_idempotency", "workspace", "idempotency_key", unique=True),
    )
    op.create_table(
        "cluster_names",
        sa.Column("job_id", sa.String(32), primary_key=True),
        sa.Column("cluster", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
    )
    op.create_table(
        "model_names",
        sa.Column("workspace", sa.String(64), primary_key=True),
        sa.Column("name", sa.String(100), primary_key=True),
        sa.Column("job_id", sa.String(32), nullable=False, index=True),
        sa.Column("history", sa.JSON, nullable=False),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.String(12), primary_key=True),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("workspace", sa.String(64), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("gpu", sa.Boolean, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
