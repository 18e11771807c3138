"""What turns among workspaces, quotas, cheap lists and webhooks need."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"
_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    """Sizes are filled in when a quota is first checked, which can reach the storage."""
    op.add_column("jobs", sa.Column("summary", sa.JSON))
    op.add_column("jobs", sa.Column("size", sa.BigInteger))
    op.add_column("jobs", sa.Column("post_at", sa.Double))
    op.add_column("jobs", sa.Column("posted", sa.Integer, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("post_tries", sa.Integer, nullable=False, server_default="0"))
    op.create_index("ix_jobs_post_at", "jobs", ["post_at"])
    op.create_index("ix_jobs_turn", "jobs", ["workspace", "started_at"])
    op.create_table(
        "webhooks",
        sa.Column("workspace", sa.String(64), primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
    )
    jobs = sa.table(
        "jobs", sa.column("id"), sa.column("result", _JSON), sa.column("summary", _JSON)
    )
    connection = op.get_bind()
    for job_id in connection.scalars(sa.select(jobs.c.id).where(jobs.c.result.is_not(None))).all():
        result = connection.execute(sa.select(jobs.c.result).filter_by(id=job_id)).scalar_one()
        summary = {name: part for name, part in result.items() if name not in ("table", "unusable")}
        connection.execute(jobs.update().filter_by(id=job_id).values(summary=summary))
