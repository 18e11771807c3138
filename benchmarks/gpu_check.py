"""Fit on CUDA, check the CPU's scoring against it, and time the GPU against plain PyTorch.

All but the last check needs the library alone. `--device cpu` tries the script itself, in small.
"""

import argparse
import csv
import importlib.util
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from peakmix.encoders.autoencoder import Recipe, Trainer
from peakmix.fitting.fit import fit
from peakmix.options import parse_options
from peakmix.peaks.density import cutoff_at, find_peaks, kernel_density, pair_distances
from peakmix.peaks.space import Space
from peakmix.runtime.context import Context
from peakmix.runtime.progress import silent

APPLICANTS = Path(__file__).parents[1] / "examples" / "applicants.csv"


def timed(work):
    started = time.perf_counter()
    result = work()  # every caller's result is on the CPU, so the GPU has finished
    return time.perf_counter() - started, result


def sizes(answers):
    return np.bincount([answer["cluster"] for answer in answers]).tolist()


def check_fits(device, rows):
    for method in ("auto", "auto", "dpc-sdae", "hocfs"):  # the first one warms up
        with tempfile.TemporaryDirectory() as folder:
            options = parse_options({"method": method, "device": device.type, "k": 4})
            took, fitted = timed(
                lambda options=options: fit(APPLICANTS, options, Path(folder), Context())
            )
        assert fitted.options.device == device.type
        assert sizes(fitted.model.assign(rows)) == [
            cluster.size for cluster in fitted.model.clusters.clusters
        ]
        print(f"{method}: fitted in {took:.2f} s, and the CPU's scoring agrees")


def plain_peaks(points, cutoff):
    chunks = points.split(2048)
    density = torch.cat(
        [(-((torch.cdist(chunk, points) / cutoff) ** 2)).exp().sum(1) - 1 for chunk in chunks]
    )
    pairs = zip(chunks, density.split(2048), strict=True)
    delta = [
        torch.cdist(chunk, points).masked_fill(density <= own[:, None], torch.inf).min(1)[0]
        for chunk, own in pairs
    ]
    return density.cpu().numpy(), torch.cat(delta).cpu().numpy()


def check_peaks(device, rows):
    points = np.random.default_rng(0).normal(size=(rows, 64)).astype(np.float32)
    cutoff = cutoff_at(pair_distances(space := Space(points, device=device)), 0.02)
    ours, peaks = timed(lambda: find_peaks(space, kernel_density(space, cutoff)))
    theirs, (density, delta) = timed(
        lambda: plain_peaks(torch.from_numpy(points).to(device), cutoff)
    )
    assert np.allclose(peaks.density, density, rtol=1e-3)
    assert np.isclose(peaks.delta, delta, rtol=1e-3).mean() > 0.99
    print(
        f"exact peaks, {rows:,} x 64: {ours:.2f} s; torch.cdist in chunks "
        f"{theirs:.2f} s; {theirs / ours:.1f}x"
    )


def plain_training(data, networks):
    for _ in range(networks):
        layers = [each for _ in range(3) for each in (torch.nn.Linear(64, 64), torch.nn.ReLU())]
        network = torch.nn.Sequential(*layers, torch.nn.Linear(64, 64)).to(data.device)
        optimizer = torch.optim.AdamW(network.parameters(), 0.005)
        for _ in range(300):
            clean = data[torch.randint(len(data), (128,), device=data.device)]
            hidden = torch.rand_like(clean) < 0.25
            loss = ((network(clean * ~hidden) - clean) ** 2 * hidden).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return loss.item()


def check_training(device):
    data = np.random.default_rng(0).normal(size=(4000, 64)).astype(np.float32)
    recipe = Recipe("relu", 300, 128, 0.005, "adamw", corruption=0.25, score_hidden_only=True)
    ours, _ = timed(
        lambda: Trainer(device, 0, 8).train_whole(data, [64] * 3, recipe, np.arange(64), silent)
    )
    theirs, _ = timed(lambda: plain_training(torch.from_numpy(data).to(device), 8))
    print(
        f"training 8 networks: {ours:.2f} s; an eager loop for each {theirs:.2f} s; "
        f"{theirs / ours:.1f}x"
    )


def check_job(device, rows):
    if not all(map(importlib.util.find_spec, ("celery", "fastapi", "psutil"))):
        return print("The service's packages are not installed, so the embedded job was not run.")
    from tests.support.service import Service

    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        service.warm()
        took, job = timed(lambda: service.client.fit(APPLICANTS, device=device.type))
        scored = [answer["cluster"] for answer in service.client.assign(rows, job_id=job["id"])]
        assert job["options"]["device"] == device.type
        assert scored == service.client.labels(job["id"])["cluster"].to_pylist()
    print(f"embedded job: {took:.2f} s, and /assign gives every row its label")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cuda")
    device = parser.parse_args().device
    if device.type == "cuda" and not torch.cuda.is_available():
        return print("There is no GPU here that PyTorch can use, so nothing was checked.")
    with APPLICANTS.open() as file:
        rows = list(csv.DictReader(file))
    check_fits(device, rows)
    check_peaks(device, 1_000_000 if device.type == "cuda" else 10_000)
    check_training(device)
    check_job(device, rows)


if __name__ == "__main__":
    main()
