"""The SQL tables. Times are seconds since 1970, by the database's clock."""

import sqlalchemy as sa

metadata = sa.MetaData()
_JSON = sa.JSON(none_as_null=True)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("workspace", sa.String(64), nullable=False),
    sa.Column("kind", sa.String(8), nullable=False),
    sa.Column("status", sa.String(12), nullable=False),
    sa.Column("device", sa.String(4), nullable=False),
    sa.Column("options", _JSON, nullable=False),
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
    sa.Column("result", _JSON),
    sa.Column("error", _JSON),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("sent_at", sa.Double),
    sa.Column("started_at", sa.Double),
    sa.Column("lease_until", sa.Double),
    sa.Column("finished_at", sa.Double),
    sa.Column("expired_at", sa.Double),
    sa.Column("purge_at", sa.Double, index=True),
    sa.Column("summary", _JSON),
    sa.Column("size", sa.BigInteger),
    sa.Column("post_at", sa.Double, index=True),
    sa.Column("posted", sa.Integer, nullable=False, server_default="0"),
    sa.Column("post_tries", sa.Integer, nullable=False, server_default="0"),
    sa.Index("ix_jobs_turn", "workspace", "started_at"),
    sa.Index("ix_jobs_status", "status", "id"),
    sa.Index("ix_jobs_workspace", "workspace", "id"),
    sa.Index("ix_jobs_idempotency", "workspace", "idempotency_key", unique=True),
)

cluster_names = sa.Table(
    "cluster_names",
    metadata,
    sa.Column("job_id", sa.String(32), primary_key=True),
    sa.Column("cluster", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
)

model_names = sa.Table(
    "model_names",
    metadata,
    sa.Column("workspace", sa.String(64), primary_key=True),
    sa.Column("name", sa.String(100), primary_key=True),
    sa.Column("job_id", sa.String(32), nullable=False, index=True),
    sa.Column("history", _JSON, nullable=False),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", sa.String(12), primary_key=True),
    sa.Column("digest", sa.String(64), nullable=False),
    sa.Column("workspace", sa.String(64), nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("revoked_at", sa.Double),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("gpu", sa.Boolean, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
)

webhooks = sa.Table(
    "webhooks",
    metadata,
    sa.Column("workspace", sa.String(64), primary_key=True),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("secret", sa.Text, nullable=False),
)
