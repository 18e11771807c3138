"""Names that users give: to clusters, and to models."""

import time
from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from models_store.database import exclusive
from models_store.job import Job, lock, not_found
from models_store.tables import cluster_names, jobs, model_names
from peakmix.errors import PeakmixError, quoted

_HISTORY = 100  # two years of weekly refits


class Version(BaseModel):
    """A job that a model name has pointed at."""

    job_id: str = Field(description="The job's id.")
    since: datetime = Field(description="When the name was pointed at it.")


History = list[Version]
"""Where a model name has pointed, newest first."""


class Names:
    """They live in SQL, since a stored model never changes."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def of_clusters(self, job_id: str) -> dict[int, str]:
        """Those that were renamed, by id."""
        with self._engine.connect() as connection:
            return _renamed(connection, job_id)

    def rename_cluster(self, job: Job, cluster: int, name: str, made: dict[int, str]) -> None:
        """No two may share a name. `made` are those of the fit. Cached models are loaded anew."""
        job_id = job.id
        with self._engine.begin() as connection:
            lock(connection, job.workspace, job_id)
            for other, taken in (made | _renamed(connection, job_id)).items():
                if other != cluster and taken.casefold() == name.casefold():
                    message = f"Cluster {other} is already called {quoted(taken)}."
                    raise PeakmixError("name_taken", message, 409)
            connection.execute(
                jobs.update().where(jobs.c.id == job_id).values(revision=jobs.c.revision + 1)
            )
            connection.execute(cluster_names.delete().filter_by(job_id=job_id, cluster=cluster))
            connection.execute(
                cluster_names.insert().values(job_id=job_id, cluster=cluster, name=name)
            )

    def models(self, workspace: str, name: str | None = None) -> dict[str, History]:
        """Each name's history; or only that of `name`."""
        query = sa.select(model_names.c.name, model_names.c.history).filter_by(workspace=workspace)
        query = query if name is None else query.filter_by(name=name)
        with self._engine.connect() as connection:
            found = connection.execute(query.order_by("name")).tuples().all()
        return {name: [Version(**each) for each in history] for name, history in found}

    def history(self, workspace: str, name: str) -> History:
        """Raises a 404 if there is no such name."""
        if not name.isprintable() or not (found := self.models(workspace, name)):
            raise not_found("model", name)
        return found[name]

    def point(self, workspace: str, name: str, job_id: str) -> History:
        """In one step, so that no call finds the name missing."""
        key = {"workspace": workspace, "name": name}
        with exclusive(self._engine) as connection:
            lock(connection, workspace, job_id).require_success()
            history = (
                connection.scalar(
                    model_names.delete().filter_by(**key).returning(model_names.c.history)
                )
                or []
            )
            if not history or history[0]["job_id"] != job_id:
                history = [{"job_id": job_id, "since": time.time()}, *history][:_HISTORY]
            connection.execute(model_names.insert().values(**key, job_id=job_id, history=history))
        return [Version(**each) for each in history]

    def forget(self, workspace: str, name: str) -> None:
        """Remove a model's name."""
        with self._engine.begin() as connection:
            if not connection.execute(
                model_names.delete().filter_by(workspace=workspace, name=name)
            ).rowcount:
                raise not_found("model", name)


def _renamed(connection: sa.Connection, job_id: str) -> dict[int, str]:
    query = sa.select(cluster_names.c.cluster, cluster_names.c.name).filter_by(job_id=job_id)
    return dict(connection.execute(query).tuples().all())
