"""Every error as an RFC 9457 problem document."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from obstore.exceptions import BaseError as StorageError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from models_store.blobs import storage_fault
from models_store.database import UNREACHABLE
from peakmix.errors import PeakmixError, invalid
from worker.logs import log

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    """An error, as in RFC 9457."""

    type: str = Field("about:blank", description="Always `about:blank`; see `code`.")
    title: str = Field(description="The phrase of the HTTP status.")
    status: int = Field(description="The HTTP status.")
    code: str = Field(description="A stable name for the cause.")
    detail: str = Field(description="What is wrong, where, and what to do.")
    message: str = Field(
        description="The same as `detail`, under the name that a job's error uses."
    )


def problem(error: Exception) -> JSONResponse:
    """The answer for any exception. One that was not expected is logged."""
    fault = _as_fault(error)
    body = Problem(
        title=HTTPStatus(fault.status).phrase,
        status=fault.status,
        code=fault.code,
        detail=fault.message,
        message=fault.message,
    )
    headers = (
        {"WWW-Authenticate": "Bearer"} if fault.status == 401 else getattr(error, "headers", None)
    )
    return JSONResponse(body.model_dump(), fault.status, headers, MEDIA_TYPE)


def _as_fault(error: BaseException) -> PeakmixError:
    if isinstance(error, PeakmixError):
        return error
    if isinstance(error, RequestValidationError):
        return invalid("invalid_request", error.errors())
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever stops it from reading a body, a limit of ours included.
        if isinstance(error.__cause__, PeakmixError | OSError):
            return _as_fault(error.__cause__)
        return PeakmixError(
            HTTPStatus(error.status_code).name.lower(), str(error.detail), error.status_code
        )
    if isinstance(error, ClientDisconnect):
        return PeakmixError("bad_request", "The request ended early.", 400)
    if fault := storage_fault(error):
        return fault
    if isinstance(error, FileNotFoundError):
        return PeakmixError("not_found", "That file is not stored: it may have been deleted.", 404)
    log.error("request failed", exc_info=error)
    if isinstance(error, (*UNREACHABLE, StorageError)):
        return PeakmixError(
            "unavailable", "The database or the storage cannot be reached. Try again.", 503
        )
    return PeakmixError(
        "internal_error", "Something unexpected happened. The service's log has the trace.", 500
    )


def handle_errors(app: FastAPI) -> None:
    """FastAPI's own; the gate catches the rest."""

    async def handler(request: Request, error: Exception) -> JSONResponse:
        return problem(error)

    for kind in (PeakmixError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, handler)
