"""Multimodal records over HTTP, with no option but `ignore`, beside peers on the same vectors."""

import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import normalize

import peakmix
from benchmarks import peers
from benchmarks.common import arguments, recut_labels, show, upload_to_labels, warm_service
from peakmix.fitting.files import BLOCKS
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

SUITE = ["av_digits", "grid_digits", "emoji", "fashion_products"]
SINGLE = ["ag_news", "cifar10", "fashion_mnist"]
HOCFS = {
    "hocfs": {},
    "hocfs, constant dropout": {"dropout": 0.5},
    "hocfs, concatenated": {"fusion": "concat"},
}


def records_of(path):
    return pd.read_csv(zipfile.ZipFile(path).open("records.csv"))


def stored_vectors(service, job):
    """The table's own columns, and the vectors that the job made of its media."""
    (folder,) = (service.data / "blobs" / "jobs" / job["id"]).glob("attempt-*")
    model = peakmix.load(folder / "model.safetensors").stored
    parts = [Rows.of(block, model.features).vectors for block in Spool(folder / BLOCKS)]
    names, scalars = ([each.name for each in part] for part in (model.modalities, model.scalars))
    return scalars, dict(zip(names, map(np.vstack, zip(*parts, strict=True)), strict=True))


def measure(service, path):
    """`hocfs` and further seeds get the first job's vectors, so as to embed only once."""
    from evoc import EVoC

    client, records = service.client, records_of(path)
    job, labels = upload_to_labels(client, path, ignore=["label"])
    truth = records.label
    scalars, vectors = stored_vectors(service, job)
    ready = (
        records[scalars]
        .assign(**{name: list(matrix) for name, matrix in vectors.items()})
        .to_parquet()
    )
    parts = [matrix - matrix.mean(axis=0) for matrix in vectors.values()]
    parts += [peers.encode(*peers.typed(records[scalars].astype(str)))] if scalars else []
    matrix = np.hstack(list(map(normalize, parts)))
    others = [upload_to_labels(client, ready, seed=seed)[1] for seed in (1, 2)]
    row = {
        "k found": job["options"]["k"],
        "auto": ari(truth, labels),
        "auto, seeds 1 and 2": np.mean([ari(truth, each) for each in others]),
        "k-means, silhouette": ari(truth, peers.kmeans_by_silhouette(matrix, starts=3)),
        "EVoC": ari(truth, EVoC(random_state=0).fit_predict(matrix)),
    }
    for name, params in HOCFS.items() if len(vectors) > 1 else ():
        paper, labels = upload_to_labels(client, ready, method="hocfs", params=params)
        row[name] = ari(truth, labels)
        if not params:
            row["hocfs, told k"] = ari(truth, recut_labels(client, paper, truth.nunique()))
    return row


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
    given = arguments(__doc__, parts=["suite", "single", "speed"])
    folder = given.data / "multimodal"
    with warm_service() as service:
        for part, names in (("suite", SUITE), ("single", SINGLE)):
            if part in given.only:
                table = pd.DataFrame(
                    [measure(service, folder / f"{name}.zip") for name in names], index=names
                )
                show(
                    ["Set", *table],
                    [*table.itertuples(), ["**mean**", "", *table.iloc[:, 1:].mean()]],
                )
        if "speed" in given.only:
            speed(service, folder / "fashion_products.zip")


if __name__ == "__main__":
    main()
