"""Multimodal records over HTTP, with no option but `ignore`, beside peers on the same vectors."""

import tempfile
import time
import zipfile
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import normalize

import peakmix
from benchmarks import baselines, peers
from benchmarks.common import arguments, recut_labels, show, upload_to_labels, warm_service
from peakmix.fitting.files import BLOCKS
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

PARTS = {
    "suite": ["av_digits", "grid_digits", "emoji", "fashion_products"],
    "single": ["ag_news", "cifar10", "fashion_mnist", "esc10", "banking77", "german_news"],
}
LITERAL = {"factors": "plain", "knee": "refined"}
HOCFS = {
    "hocfs": {},
    "literal": LITERAL,
    "constant dropout": {"dropout": 0.5},
    "concatenated": {"fusion": "concat"},
}


def records_of(path):
    return pd.read_csv(zipfile.ZipFile(path).open("records.csv") if path.suffix == ".zip" else path)


def stored(service, job):
    """A job's model, and its typed rows."""
    (folder,) = (service.data / "blobs" / "jobs" / job["id"]).glob("attempt-*")
    model = peakmix.load(folder / "model.safetensors").stored
    parts = [Rows.of(block, model.features) for block in Spool(folder / BLOCKS)]
    vectors = zip(*(part.vectors for part in parts), strict=True)
    return model, Rows(np.vstack([part.values for part in parts]), list(map(np.vstack, vectors)))


@dataclass
class Embedded:
    """A set's first job, and what later ones get in place of the media, so as to embed once."""

    job: dict
    labels: np.ndarray
    truth: pd.Series
    ready: bytes
    matrix: np.ndarray

    @classmethod
    def of(cls, service, path):
        records = records_of(path)
        job, labels = upload_to_labels(service.client, path, ignore=["label"])
        model, rows = stored(service, job)
        table = records[[each.name for each in model.scalars]]
        vectors = {c.name: list(own) for c, own in zip(model.modalities, rows.vectors, strict=True)}
        parts = [matrix - matrix.mean(axis=0) for matrix in rows.vectors]
        parts += [peers.encode(*peers.typed(table.astype(str)))] if model.scalars else []
        matrix = np.hstack(list(map(normalize, parts)))
        return cls(job, labels, records.label, table.assign(**vectors).to_parquet(), matrix)


def of_auto(service, data, seed):
    from evoc import EVoC

    client, k = service.client, data.truth.nunique()
    job, labels = (
        upload_to_labels(client, data.ready, seed=seed) if seed else (data.job, data.labels)
    )
    views = [each["id"] for each in client.clusters(job["id"])["views"][1:]]
    others = [client.labels(client.recut(job["id"], view=v)["id"])["cluster"] for v in views]
    found = {
        "auto": labels,
        "auto, best view": max([labels, *others], key=lambda each: ari(data.truth, each)),
        "auto, told k": recut_labels(client, job, k),
        "k-means, silhouette": peers.kmeans_by_silhouette(data.matrix, seed=seed, starts=3),
        "k-means, told k": peers.kmeans(data.matrix, k, seed, starts=10),
        "EVoC": EVoC(random_state=seed).fit_predict(data.matrix),
    }
    return {"k found": job["options"]["k"]} | {n: ari(data.truth, e) for n, e in found.items()}


def of_hocfs(service, data, seed):
    """HOPCM gets the outer product of autoencoders that have no dropout."""
    client, k, found = service.client, data.truth.nunique(), {}
    fit = partial(upload_to_labels, client, data.ready, method="hocfs", seed=seed)
    for name, params in HOCFS.items():
        job, found[name] = fit(params=params)
        if name in ("hocfs", "literal"):
            found[f"{name}, told k"] = recut_labels(client, job, k)
    model, rows = stored(service, fit(params={"dropout": 0})[0])
    embedding = model.score.embedding
    found["HOPCM, told k"] = baselines.hopcm(embedding(rows), embedding.splits, k, seed)
    return {name: ari(data.truth, each) for name, each in found.items()}


def show_means(measure, service, sets, seeds):
    table = pd.DataFrame(
        {
            name: pd.DataFrame([measure(service, data, seed) for seed in range(seeds)]).mean()
            for name, data in sets.items()
        }
    ).T
    show(["Set", *table], [*table.itertuples(), ["**mean**", *table.mean()]])


def plain_script(path):
    """The same encoders at their default settings, then k-means told k. Loading is not timed."""
    import torch
    from PIL import Image
    from transformers import AutoModel, AutoTokenizer, BitImageProcessorPil

    from peakmix.runtime.library import EncoderLibrary

    library = EncoderLibrary()
    text, image = (library.folder(library.pin(kind)) for kind in ("text", "image"))
    tokenizer, processor = (
        AutoTokenizer.from_pretrained(text),
        BitImageProcessorPil.from_pretrained(image),
    )
    reader, viewer = AutoModel.from_pretrained(text), AutoModel.from_pretrained(image)
    started, archive, records, parts = (
        time.perf_counter(),
        zipfile.ZipFile(path),
        records_of(path),
        [],
    )
    with torch.inference_mode():
        for start in range(0, len(records), 32):
            batch = records[start : start + 32]
            tokens = tokenizer(list(batch.text), padding=True, truncation=True, return_tensors="pt")
            words = (reader(**tokens).last_hidden_state * tokens.attention_mask[..., None]).sum(1)
            pictures = [Image.open(archive.open(name)).convert("RGB") for name in batch.image]
            looks = viewer(**processor(pictures, return_tensors="pt")).pooler_output
            parts.append(np.hstack([normalize(words), normalize(looks)]))
    labels = peers.kmeans(np.vstack(parts), records.label.nunique(), starts=10)
    return time.perf_counter() - started, ari(records.label, labels)


def speed(service, path):
    with zipfile.ZipFile(path) as source, tempfile.TemporaryDirectory() as folder:
        few = records_of(path).head(12)
        with zipfile.ZipFile(small := Path(folder) / "small.zip", "w") as target:
            target.writestr("records.csv", few.to_csv(index=False))
            for name in few.image:
                target.writestr(name, source.read(name))
        service.client.fit(small)  # loads the encoders
    started = time.perf_counter()
    labels = upload_to_labels(service.client, path, ignore=["label"])[1]
    ours, (theirs, their_ari) = time.perf_counter() - started, plain_script(path)
    rows = [
        ("Peakmix", ours, ari(records_of(path).label, labels)),
        ("plain script, told k", theirs, their_ari),
    ]
    show([path.stem, "seconds", "ARI"], [*rows, ("ratio", f"{theirs / ours:.1f}x", "")])


def main():
    given = arguments(__doc__, parts=["suite", "hocfs", "single", "speed"], seeds=3)
    paths = {p.stem: p for kind in ("multimodal", "text") for p in (given.data / kind).iterdir()}
    with warm_service() as service:
        embedded = cache(lambda name: Embedded.of(service, paths[name]))
        for part in given.only:
            if part == "speed":
                speed(service, paths["fashion_products"])
            else:
                sets = {name: embedded(name) for name in PARTS.get(part, PARTS["suite"])}
                measure, seeds = (of_hocfs, 2) if part == "hocfs" else (of_auto, given.seeds)
                show_means(measure, service, sets, seeds)


if __name__ == "__main__":
    main()
