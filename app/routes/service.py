"""The service about itself, and its page."""

from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from app.services import Shared, Workspace
from peakmix import __version__
from peakmix.errors import PeakmixError

router = APIRouter(tags=["Service"])
STATIC = Path(__file__).parent.parent / "static"


class Health(BaseModel):
    """That the process is alive."""

    status: str = Field(
        "ok", description="`ok`; or `degraded`, when ready but with no broker or no worker."
    )
    version: str = Field(__version__, description="Of Peakmix.")


class Readiness(Health):
    """What the service can reach."""

    broker: bool = Field(description="Whether the queue answers.")
    workers: int = Field(description="How many are alive.")
    gpu_workers: int = Field(description="How many of those have a GPU.")


class Encoders(BaseModel):
    """The pretrained encoders that the operator allows."""

    encoders: list[str] = Field(description="Give one as a column's `encoder`.")


@router.get("/encoders")
def list_encoders(services: Shared, workspace: Workspace) -> Encoders:
    """Those from which a job may choose."""
    return Encoders(encoders=list(services.store.encoders.allowed))


@router.get("/health")
async def health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/ready")
def ready(services: Shared) -> Readiness:
    """503 unless the database and the storage answer.

    A lost broker or worker is reported but is no failure: uploads are kept and records scored.
    """
    store = services.store
    for name, check in (("database", store.leases.live_workers), ("storage", store.blobs.check)):
        if not _works(check):
            raise PeakmixError("not_ready", f"The {name} cannot be reached.", 503)
    gpus, broker = store.leases.live_workers(), _works(services.broker.check)
    status = "ok" if gpus and broker else "degraded"
    return Readiness(status=status, broker=broker, workers=len(gpus), gpu_workers=sum(gpus))


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(services: Shared, workspace: Workspace) -> Response:
    """For Prometheus: this workspace's own, unless it is the operator's."""
    return Response(services.metrics.render(workspace), media_type=CONTENT_TYPE_LATEST)


@router.get("/", include_in_schema=False)
def page() -> FileResponse:
    """The page for analysts."""
    return FileResponse(STATIC / "index.html")


def _works(check: Callable[[], object]) -> bool:
    try:
        check()
    except Exception:
        return False
    return True
