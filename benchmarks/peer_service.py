"""An empty FastAPI route, and a scikit-learn pipeline behind FastAPI. Takes a CSV and a port."""

import sys
from typing import Any

import pandas as pd
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline

from benchmarks.peers import encoder

app = FastAPI()


class Call(BaseModel):
    records: list[dict[str, Any]]


class Assignment(BaseModel):
    cluster: int
    distance: float


@app.post("/empty")
async def empty() -> None:
    return None


@app.post("/assign")
async def assign(call: Call) -> list[Assignment]:
    distances = app.state.pipeline.transform(pd.DataFrame(call.records))
    pairs = zip(distances.argmin(axis=1).tolist(), distances.min(axis=1).tolist(), strict=True)
    return [{"cluster": cluster, "distance": distance} for cluster, distance in pairs]


if __name__ == "__main__":
    frame = pd.read_csv(sys.argv[1]).drop(columns="label")
    categorical = list(frame.select_dtypes(exclude="number"))
    app.state.pipeline = make_pipeline(encoder(frame, categorical), KMeans(4, random_state=0)).fit(
        frame
    )
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), access_log=False)
