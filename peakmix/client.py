"""The HTTP API from Python. Answers are the API's own JSON, as plain data."""

import io
import json
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx
import pyarrow as pa
import pyarrow.parquet
from pydantic_core import from_json, to_json

from peakmix.errors import PeakmixError
from peakmix.exports.offers import report_format
from peakmix.formats.frames import arrow_blocks, as_records
from peakmix.options import Included, SqlDialect
from peakmix.runtime.limits import Limits

Json = dict[str, Any]
ENDED = ("succeeded", "failed", "cancelled")
_RECORDS_PER_CALL = 10_000  # the most that a service takes by default
_UNLIMITED = Limits(max_columns=1 << 31)  # the service has its own limits


class Client:
    """Every failure, of a call or of a job that is waited for, raises `PeakmixError`.

    Where data is taken, it may be bytes or anything that the estimator takes.
    """

    def __init__(self, url: str = "http://127.0.0.1:8000", key: str | None = None) -> None:
        key = key or os.environ.get("PEAKMIX_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(
            base_url=url, headers=headers, timeout=httpx.Timeout(600, connect=10)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.http.close()

    def inspect(self, data: Any, **options: Any) -> Json:
        """How a fit would read the data. Nothing is stored."""
        return self._upload("/inspect", data, options=json.dumps(options))

    def submit(self, data: Any, **options: Any) -> Json:
        """Start a fit, and return its job at once."""
        return self._upload("/jobs", data, options=json.dumps(options))

    def fit(self, data: Any, **options: Any) -> Json:
        """Submit, and wait for the job to succeed."""
        return self.wait(self.submit(data, **options)["id"])

    def wait(self, job_id: str, kind: str = "jobs") -> Json:
        """Until the job has succeeded."""
        while (job := self._json("GET", f"/{kind}/{job_id}?wait=30"))["status"] not in ENDED:
            pass
        if job["status"] != "succeeded":
            raise PeakmixError(
                **(job["error"] or {"code": "cancelled", "message": "It was cancelled."})
            )
        return job

    def job(self, job_id: str) -> Json:
        """The job as it stands."""
        return self._json("GET", f"/jobs/{job_id}")

    def jobs(self, limit: int = 50, before: str | None = None, search: str | None = None) -> Json:
        """A page of jobs, newest first. Pass its `next` as `before`."""
        return self._json("GET", "/jobs", params=_given(limit=limit, before=before, search=search))

    def cancel(self, job_id: str) -> Json:
        """Stop a job that has not ended."""
        return self._json("POST", f"/jobs/{job_id}/cancel")

    def delete(self, job_id: str) -> None:
        """Remove a job with all its data."""
        self._call("DELETE", f"/jobs/{job_id}")

    def clusters(self, job_id: str) -> Json:
        """The clusters' profiles."""
        return self._json("GET", f"/jobs/{job_id}/clusters")

    def labels(
        self, job_id: str, kind: str = "jobs", *, include: Included | None = None
    ) -> pa.Table:
        """Each row's cluster, in the order of the input; with `include="all"`, its columns too."""
        params = _given(format="parquet", include=include)
        answer = self._call("GET", f"/{kind}/{job_id}/labels", params=params)
        return pyarrow.parquet.ParquetFile(pa.BufferReader(answer.content)).read()

    def sql(self, job_id: str, dialect: SqlDialect, table: str) -> str:
        """One query that gives every column of `table`, and `cluster`."""
        params = {"dialect": dialect, "table": table}
        return self._call("GET", f"/jobs/{job_id}/sql", params=params).text

    def simplify(self, job_id: str) -> Json:
        """Publish the job's scorecard as a new job, whose `sql` gives just its labels."""
        return self.wait(self._json("POST", f"/jobs/{job_id}/simplify")["id"])

    def rules(self, job_id: str) -> Json:
        """A few short conditions for each cluster."""
        return self._json("GET", f"/jobs/{job_id}/rules")

    def report(self, job_id: str, path: str | Path) -> None:
        """Save the report as .html, or its tables as .xlsx."""
        params = {"format": report_format(path)}
        Path(path).write_bytes(self._call("GET", f"/jobs/{job_id}/report", params=params).content)

    def rename(self, job_id: str, cluster: int, name: str) -> Json:
        """Give a cluster a name of your own."""
        return self._json("PATCH", f"/jobs/{job_id}/clusters/{cluster}", json={"name": name})

    def recut(
        self,
        job_id: str,
        k: int | Sequence[int] | None = None,
        *,
        view: int | None = None,
        min_share: float | None = None,
    ) -> Json:
        """Publish another `k` or `min_share`, or another of the job's views, as a new job."""
        body = _given(k=k, view=view, min_share=min_share)
        return self.wait(self._json("POST", f"/jobs/{job_id}/recut", json=body)["id"])

    def compare(self, job_id: str, old: str) -> Json:
        """Where the clusters of `old`, a job's id or a model's name, go in this job."""
        return self._json("GET", f"/jobs/{job_id}/comparison", params={"old": old})

    def download_model(self, job_id: str, path: str | Path) -> None:
        """Save the model as a file for `peakmix.load`."""
        Path(path).write_bytes(self._call("GET", f"/jobs/{job_id}/model").content)

    def name_model(self, name: str, job_id: str) -> Json:
        """Point a model's name at a job. The answer maps old clusters to new ones."""
        return self._json("PUT", f"/models/{quote(name, safe='')}", json={"job_id": job_id})

    def assign(
        self,
        records: Any,
        *,
        job_id: str | None = None,
        model: str | None = None,
        explain: bool = False,
    ) -> list[Json]:
        """A list of records or a frame, of any length. All its calls go to the same job."""
        records, assignments = as_records(records), []
        target = {"job_id": job_id, "model": model}
        for start in range(0, len(records), _RECORDS_PER_CALL):
            body = {
                **target,
                "explain": explain,
                "records": records[start : start + _RECORDS_PER_CALL],
            }
            content = to_json(body, inf_nan_mode="constants", fallback=_plain)
            answer = self._json(
                "POST", "/assign", content=content, headers={"Content-Type": "application/json"}
            )
            target = {"job_id": answer["job_id"]}
            assignments += answer["assignments"]
        return assignments

    def batch(
        self, data: Any, *, job_id: str | None = None, model: str | None = None, **options: Any
    ) -> Json:
        """Score a whole table, and wait. The answer has its `drift`; see `batch_labels`."""
        target = {"job_id": job_id} if job_id else {"model": model or ""}
        return self.wait(
            self._upload("/batches", data, options=json.dumps(options), **target)["id"], "batches"
        )

    def batches(
        self,
        limit: int = 50,
        before: str | None = None,
        *,
        job_id: str | None = None,
        model: str | None = None,
    ) -> Json:
        """A page of batches, newest first: all, a job's, or those of every job of a model."""
        params = _given(limit=limit, before=before, job_id=job_id, model=model)
        return self._json("GET", "/batches", params=params)

    def batch_labels(self, batch_id: str, *, include: Included | None = None) -> pa.Table:
        """Each row's cluster, or its `error`."""
        return self.labels(batch_id, "batches", include=include)

    def _upload(self, path: str, data: Any, **fields: str) -> Json:
        if isinstance(data, str | Path):
            with Path(data).open("rb") as file:
                return self._json(
                    "POST", path, data=fields, files={"file": (Path(data).name, file)}
                )
        if not isinstance(data, bytes):
            first = next(rest := arrow_blocks(data, _UNLIMITED))
            with pyarrow.parquet.ParquetWriter(buffer := io.BytesIO(), first.schema) as writer:
                for block in chain([first], rest):
                    writer.write_batch(block)
            data = buffer.getvalue()
        return self._json("POST", path, data=fields, files={"file": ("table", data)})

    def _json(self, method: str, path: str, **request: Any) -> Json:
        return dict(from_json(self._call(method, path, **request).content))

    def _call(self, method: str, path: str, **request: Any) -> httpx.Response:
        answer = self.http.request(method, path, **request)
        if answer.is_error:
            problem = (
                answer.json() if "problem+json" in answer.headers.get("content-type", "") else {}
            )
            raise PeakmixError(
                problem.get("code", "http_error"),
                problem.get("detail", answer.reason_phrase),
                answer.status_code,
            )
        return answer


def _given(**values: Any) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays, and pandas' mark for missing."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
