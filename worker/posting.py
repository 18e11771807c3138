"""Post ended jobs, batches and drift to webhooks, as Standard Webhooks specifies."""

import base64
import hmac
import json
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import httpx

from models_store.database import UNREACHABLE
from models_store.job import Job
from models_store.webhooks import Webhook, Webhooks
from worker.logs import event

_TIMEOUT_SECONDS = 15  # the least that the specification recommends


class Poster:
    """Each workspace has a thread of its own, so that a slow receiver holds up no other."""

    def __init__(self, webhooks: Webhooks) -> None:
        self._webhooks, self._threads = webhooks, dict[str, threading.Thread]()

    def post_due(self) -> None:
        """Start on whatever is due, and return at once."""
        if not self._webhooks.any_due():
            return
        self._webhooks.drop_unwanted()
        for hook in self._webhooks.all():
            if not (thread := self._threads.get(hook.workspace)) or not thread.is_alive():
                thread = threading.Thread(target=self._post_all, args=(hook,), daemon=True)
                self._threads[hook.workspace] = thread
                thread.start()

    def _post_all(self, hook: Webhook) -> None:
        with suppress(*UNREACHABLE), httpx.Client(timeout=_TIMEOUT_SECONDS) as http:
            while job := self._webhooks.claim(hook.workspace, 2 * _TIMEOUT_SECONDS):
                events = _events(job)
                if fault := _post(http, hook, f"msg_{job.id}_{job.posted}", events[job.posted]):
                    again = self._webhooks.failed(job)
                    return event("webhook failed", job=job.id, fault=fault, again=again)
                self._webhooks.delivered(job, more=job.posted + 1 < len(events))


def _events(job: Job) -> list[dict[str, Any]]:
    """They hold ids, codes and the causes of drift. The rest is for a caller with a key to ask."""
    when = datetime.fromtimestamp(job.finished_at or 0, UTC).isoformat(timespec="milliseconds")
    data = {"id": job.id, "workspace": job.workspace, "status": job.status}
    data |= {"job_id": str(job.source_id)} if job.kind == "batch" else {}
    data |= {"error": job.error.code} if job.error else {}
    events = {f"{'batch' if job.kind == 'batch' else 'job'}.{job.status}": data}
    if (drift := (job.result or {}).get("drift")) and drift["drifted"]:
        events["batch.drifted"] = data | {"psi": drift["psi"], "causes": drift["causes"]}
    return [{"type": name, "timestamp": when, "data": own} for name, own in events.items()]


def _post(http: httpx.Client, hook: Webhook, name: str, message: dict[str, Any]) -> str | None:
    """What went wrong, if anything. A redirect is not followed, and the answer's body not read."""
    body, now = json.dumps(message), int(time.time())
    signature = hmac.digest(hook.key, f"{name}.{now}.{body}".encode(), "sha256")
    headers = {
        "content-type": "application/json",
        "webhook-id": name,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        with http.stream("POST", hook.url, content=body, headers=headers) as answer:
            return None if answer.is_success else str(answer.status_code)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return type(error).__name__
