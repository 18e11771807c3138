"""Where a workspace's events are posted, and which are due.

The statement that ends a job also makes it due, so that no crash can fall between the two.
"""

import base64
import binascii
import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa

from models_store.database import Now, exclusive
from models_store.job import LIGHT, VISIBLE, Job, not_found
from models_store.keys import check_workspace
from models_store.tables import jobs, webhooks
from peakmix.errors import PeakmixError

_PREFIX = "whsec_"
PAUSES = 5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400
"""Seconds after each failure: those that Standard Webhooks suggests, and one more early on."""


@dataclass(frozen=True)
class Webhook:
    """A workspace has at most one."""

    workspace: str
    url: str
    secret: str

    @property
    def key(self) -> bytes:
        """With which its messages are signed."""
        return base64.b64decode(self.secret.removeprefix(_PREFIX), validate=True)


class Webhooks:
    """Only the operator's command sets one. No request can."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def put(self, workspace: str, url: str, secret: str | None) -> Webhook:
        """With a new secret, unless one is given."""
        check_workspace(workspace)
        hook = Webhook(
            workspace, url, secret or _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
        )
        if not _is_sound(hook):
            message = (
                "A webhook needs an http or https URL, and a secret of 24 to 64 bytes in base64, "
                f"after {_PREFIX}."
            )
            raise PeakmixError("invalid_webhook", message)
        with exclusive(self._engine) as connection:
            connection.execute(webhooks.delete().filter_by(workspace=workspace))
            connection.execute(webhooks.insert().values(vars(hook)))
        return hook

    def remove(self, workspace: str) -> None:
        """Events that are still due go with it."""
        with self._engine.begin() as connection:
            if not connection.execute(webhooks.delete().filter_by(workspace=workspace)).rowcount:
                raise not_found("webhook", workspace)

    def all(self) -> list[Webhook]:
        """By workspace."""
        with self._engine.connect() as connection:
            rows = connection.execute(webhooks.select().order_by("workspace"))
            return [Webhook(*row) for row in rows]

    def any_due(self) -> bool:
        """A look that takes no lock."""
        with self._engine.connect() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(jobs.c.post_at <= Now()))))

    def drop_unwanted(self) -> None:
        """Nothing is posted of parts, of deleted jobs, or where there is no webhook."""
        wanted = jobs.c.workspace.in_(sa.select(webhooks.c.workspace)) & VISIBLE
        unwanted = jobs.c.post_at.is_not(None), ~wanted | (jobs.c.kind == "part")
        with self._engine.begin() as connection:
            connection.execute(jobs.update().where(*unwanted).values(post_at=None))

    def claim(self, workspace: str, seconds: float) -> Job | None:
        """The job that has been due longest. It is due again in `seconds`, unless it is settled."""
        due = jobs.c.workspace == workspace, jobs.c.post_at <= Now(), jobs.c.kind != "part", VISIBLE
        first = sa.select(jobs.c.id).where(*due).order_by(jobs.c.post_at).limit(1).correlate(None)
        claim = jobs.update().where(jobs.c.id == first.scalar_subquery(), *due)
        with self._engine.begin() as connection:
            row = connection.execute(
                claim.values(post_at=Now() + seconds).returning(*LIGHT)
            ).first()
        return None if row is None else Job.of(row)

    def delivered(self, job: Job, more: bool) -> None:
        """Its next event, if it has `more`, is due at once."""
        self._settle(job, posted=job.posted + 1, post_tries=0, post_at=Now() if more else None)

    def failed(self, job: Job) -> bool:
        """Returns whether it will be tried again."""
        again = job.post_tries < len(PAUSES)
        due = Now() + PAUSES[job.post_tries] if again else None
        self._settle(job, post_tries=job.post_tries + 1, post_at=due)
        return again

    def _settle(self, job: Job, **values: Any) -> None:
        with self._engine.begin() as connection:
            connection.execute(jobs.update().filter_by(id=job.id, posted=job.posted).values(values))


def _is_sound(hook: Webhook) -> bool:
    try:
        parts = urlsplit(hook.url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        return bool(whole) and hook.url.isprintable() and 24 <= len(hook.key) <= 64
    except (ValueError, binascii.Error):
        return False
