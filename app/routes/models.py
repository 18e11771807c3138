"""Stable names for models, so that callers need not change when a model is replaced."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from app.pooled import map_old_to_new
from app.services import Shared, Workspace
from models_store.names import History, Version
from peakmix.errors import PeakmixError
from peakmix.results.clusters import Move

router = APIRouter(prefix="/models", tags=["Models"])
Name = Annotated[str, Path(pattern=r"^\w[\w .-]*$", max_length=100)]


class Target(BaseModel, extra="forbid"):
    job_id: str


class NamedModel(BaseModel):
    name: str
    job_id: str
    previous_job_id: str | None = Field(description="Put this back to roll back.")
    history: list[Version] = Field(description="Newest first; the last 100.")


class Switch(NamedModel):
    mapping: list[Move] = Field(
        description="Empty for a new name, or if the models share no column."
    )


class NamedModels(BaseModel):
    models: list[NamedModel]


def _view(name: str, versions: History) -> NamedModel:
    previous = versions[1].job_id if len(versions) > 1 else None
    return NamedModel(
        name=name, job_id=versions[0].job_id, previous_job_id=previous, history=versions
    )


@router.get("")
def list_models(services: Shared, workspace: Workspace) -> NamedModels:
    return NamedModels(
        models=[_view(*each) for each in services.store.names.models(workspace).items()]
    )


@router.get("/{name}")
def get_model_name(name: Name, services: Shared, workspace: Workspace) -> NamedModel:
    return _view(name, services.store.names.history(workspace, name))


@router.put("/{name}")
async def point_model_name(
    name: Name, body: Target, services: Shared, workspace: Workspace
) -> Switch:
    """Switch at once, and see how the old clusters map to the new: their numbers may differ."""
    store = services.store
    view = _view(name, await asyncio.to_thread(store.names.point, workspace, name, body.job_id))
    services.models.changed()
    mapping: list[Move] = []
    if view.previous_job_id:
        with suppress(PeakmixError):  # the switch stands even if the old job is gone
            old, new = [
                await asyncio.to_thread(store.jobs.get, workspace, each)
                for each in (view.previous_job_id, view.job_id)
            ]
            mapping = await services.table_pool.call(map_old_to_new, store.settings, old, new)
    return Switch(**dict(view), mapping=mapping)


@router.delete("/{name}", status_code=204)
def delete_model_name(name: Name, services: Shared, workspace: Workspace) -> None:
    services.store.names.forget(workspace, name)
    services.models.changed()
