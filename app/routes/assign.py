"""Score records. The gate calls this directly, as FastAPI would double its cost."""

from functools import partial
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Send

from app.halves import in_halves
from app.scoring import AssignRequest, answer_in_pool, parse_request, render
from app.services import Services
from peakmix.results.scoring import Assignment, Refusal

_INLINE_BYTES, _INLINE_ROWS = 32 << 10, 128  # about a millisecond of the event loop


class AssignAnswer(BaseModel):
    """The records' clusters."""

    job_id: str = Field(description="The job whose model scored them.")
    assignments: list[Assignment | Refusal] = Field(description="In the order of the records.")


async def answer_assign(services: Services, workspace: str, receive: Receive, send: Send) -> None:
    """Read the request's body, and send its answer."""
    chunks, more = [], True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message["body"])
        more = message["more_body"]
    content = await _answer(services, workspace, b"".join(chunks))
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": content})


async def _answer(services: Services, workspace: str, body: bytes) -> bytes:
    """A small call on a plain table is answered here; any other, by a process of a pool."""
    settings = services.store.settings
    if len(body) > _INLINE_BYTES:
        slow = body.find(b";base64,", 0, 1 << 20) >= 0
    else:
        request = parse_request(body, settings)
        target = workspace, request.job_id, request.model
        job_id, assigner = services.models.cached(target) or await services.models.fetch(target)
        slow = bool(assigner.model.featurizers)
        rows = len(request.records) * (len(assigner.model.feature_names) if request.explain else 1)
        if rows <= _INLINE_ROWS and not slow:
            return render(
                job_id, await services.gatherer.assign(assigner, request.records, request.explain)
            )
    pool = services.slow_pool if slow else services.table_pool
    ask = partial(pool.call, answer_in_pool, settings, workspace)
    shared = not slow and pool.room > 1 and await in_halves(ask, body, settings.max_assign_records)
    return shared or (await ask(body))[0]


def describe_assign(document: dict[str, Any]) -> None:
    """Add the route to an OpenAPI document."""
    pairs, schemas = models_json_schema(
        [(AssignRequest, "validation"), (AssignAnswer, "validation")],
        ref_template="#/components/schemas/{model}",
    )
    request, answer = (
        {"content": {"application/json": {"schema": schema}}} for schema in pairs.values()
    )
    document["components"]["schemas"] |= schemas["$defs"]
    document["paths"]["/assign"] = {
        "post": {
            "tags": ["Scoring"],
            "summary": "Assign",
            "description": (
                "Give each record its nearest cluster. One that cannot be scored gets an `error`."
            ),
            "operationId": "assign",
            "requestBody": {"required": True, **request},
            "responses": {"200": {"description": "In the order of the records.", **answer}},
        }
    }
