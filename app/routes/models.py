"""Stable names for models, so that callers need not change when a model is replaced."""

import asyncio
from contextlib import suppress
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from app.pooled import compare_jobs
from app.services import Shared, Workspace
from models_store.names import History, Version
from peakmix.errors import PeakmixError
from peakmix.results.comparison import Move

router = APIRouter(prefix="/models", tags=["Models"])
Name = Annotated[
    str,
    Path(
        pattern=r"^\w[\w .-]*$",
        max_length=100,
        description="Chosen by you.",
        examples=["applicants"],
    ),
]


class Target(BaseModel, extra="forbid"):
    """The job that a name is to stand for."""

    job_id: str = Field(
        description="A job that has succeeded.", examples=["065f2a1c9b3e40a1d2c3b4a5968778ef"]
    )


class NamedModel(BaseModel):
    """A name, and the jobs that it has stood for."""

    name: str = Field(description="Pass it as `model` when scoring.")
    job_id: str = Field(description="The job that it stands for now.")
    previous_job_id: str | None = Field(description="Put this back to roll back.")
    history: list[Version] = Field(description="Newest first; the last 100.")


class Switch(NamedModel):
    """A name that has just been pointed at a job."""

    mapping: list[Move] = Field(
        description="Each old cluster's largest move. Empty for a new name, or unlike models."
    )


class NamedModels(BaseModel):
    """A workspace's model names."""

    models: list[NamedModel] = Field(description="In the order of their names.")


def _view(name: str, versions: History) -> NamedModel:
    previous = versions[1].job_id if len(versions) > 1 else None
    return NamedModel(
        name=name, job_id=versions[0].job_id, previous_job_id=previous, history=versions
    )


@router.get("")
def list_models(services: Shared, workspace: Workspace) -> NamedModels:
    """Every name in the workspace."""
    return NamedModels(
        models=[_view(*each) for each in services.store.names.models(workspace).items()]
    )


@router.get("/{name}")
def get_model_name(name: Name, services: Shared, workspace: Workspace) -> NamedModel:
    """One name, with its history."""
    return _view(name, services.store.names.history(workspace, name))


@router.put("/{name}")
async def point_model_name(
    name: Name, body: Target, services: Shared, workspace: Workspace
) -> Switch:
    """Switch at once, and see how the old clusters map to the new: their numbers may differ.

    A job whose model does not load is refused.
    """
    store = services.store
    await asyncio.to_thread(lambda: store.model(store.resolve(workspace, body.job_id, None)))
    view = _view(name, await asyncio.to_thread(store.names.point, workspace, name, body.job_id))
    services.models.changed()
    mapping: list[Move] = []
    if view.previous_job_id:
        with suppress(PeakmixError):  # the switch stands even if the old job is gone
            old, new = [
                await asyncio.to_thread(store.jobs.get, workspace, each)
                for each in (view.previous_job_id, view.job_id)
            ]
            found = await services.table_pool.call(compare_jobs, store.settings, old, new, old)
            by_old = groupby(found.moves if found else (), key=lambda move: move.old)
            mapping = [next(moves) for _, moves in by_old]
    return Switch(**dict(view), mapping=mapping)


@router.delete("/{name}", status_code=204)
def delete_model_name(name: Name, services: Shared, workspace: Workspace) -> None:
    """Remove a name. Its jobs stay."""
    services.store.names.forget(workspace, name)
    services.models.changed()
