"""The application, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from app.gate import Gate
from app.problems import MEDIA_TYPE, Problem, handle_errors
from app.queries import check_query
from app.routes import batches, exports, jobs, models, results, service
from app.routes.assign import describe_assign
from app.services import Services
from peakmix import __version__
from peakmix.runtime.threads import serial_blas
from worker.reconciler import start_reconciler


def create_app(services: Services) -> ASGIApp:
    """The routes and the page, behind the gate."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        start_reconciler(services.store, services.broker, services.stopping)
        with serial_blas():
            yield
        services.stopping.set()
        services.table_pool.close()
        services.slow_pool.close()

    app = FastAPIOffline(
        title="Peakmix",
        summary="Clusters for mixed-type tables and multimodal records.",
        version=__version__,
        lifespan=lifespan,
        dependencies=[Depends(check_query)],
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.services = services
    handle_errors(app)
    for routes in (jobs, results, exports, models, batches, service):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=service.STATIC))
    _complete(app.openapi())
    # Without the framework's last resort, which would answer in plain text before the gate could.
    app.middleware_stack = app.build_middleware_stack().app  # type: ignore[attr-defined]
    return Gate(app, services)


def _complete(document: dict[str, Any]) -> None:
    """Add what happens outside FastAPI: `/assign`, keys and problem documents."""
    describe_assign(document)
    components = document["components"]
    components["schemas"]["Problem"] = Problem.model_json_schema()
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
    for unused in ("HTTPValidationError", "ValidationError"):
        del components["schemas"][unused]
    problem = {
        "description": "A problem.",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for operation in (
        operation for path in document["paths"].values() for operation in path.values()
    ):
        operation["responses"].pop("422", None)
        operation["responses"]["default"] = problem
