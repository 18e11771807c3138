"""Time a GPU against the same machine's CPU and against plain PyTorch, and compare their answers.

`--data` adds public tables and media. `--device cpu` tries the script itself, in small.
All timed work ends with its result on the CPU, so the GPU has finished by then.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.common import (
    mean_and_error,
    read_labelled,
    seconds,
    show,
    timed,
    upload_to_labels,
    warm_service,
)
from benchmarks.peers import plain_peaks
from peakmix.encoders.autoencoder import Recipe, Trainer
from peakmix.peaks.density import cutoff_at, find_peaks, kernel_density, pair_distances
from peakmix.peaks.space import Space
from peakmix.runtime.devices import why_no_gpu
from peakmix.runtime.progress import silent
from tests.support.planted import planted

PUBLIC = "large/census_income.csv.gz", "multimodal/fashion_products.zip", "multimodal/ag_news.zip"


def compare_fits(client, device, name, data, repeats=3, **options):
    """From the upload to the labels. Then a batch, which a CPU scores, labels the same file."""
    data = data.to_csv(index=False).encode() if isinstance(data, pd.DataFrame) else data
    fit = partial(upload_to_labels, client, data, **options)
    on_cpu, (_, theirs) = timed(partial(fit, device="cpu"), repeats)
    on_device, (job, ours) = timed(partial(fit, device=device.type), repeats)
    assert job["options"]["device"] == device.type
    scored = client.batch_labels(client.batch(data, job_id=job["id"])["id"])["cluster"].to_numpy()
    ratio = f"{on_cpu / on_device:.1f}x"
    return name, on_device, on_cpu, ratio, ari(theirs, ours), int((scored != ours).sum())


def fits(client, device, data):
    def compare(*given, **options):
        return compare_fits(client, device, *given, **options)

    if device.type == "cpu":
        yield compare("200 x 10", planted(3, 200)[0], 1, params={"steps": 10})
        return
    yield compare("generated, 2,000 x 10", small := planted(5, 2000)[0])
    yield compare("generated, 3,000 x 2,000", planted(5, 3000, numbers=1996)[0])
    for method in ("dpc-sdae", "hocfs"):
        yield compare(f"{method}, 2,000 x 10", small, 1, method=method, k=5)
    for name in PUBLIC if data else ():
        yield compare(Path(name).name.partition(".")[0], data / name, ignore=["label"])


def check_quality(client, device, data):
    """With the chooser as it is shipped, which has seen these tables."""
    runs = []
    for path in sorted((data / "tabular").glob("*.csv")):
        frame, truth, _ = read_labelled(data, f"tabular/{path.name}", 2000)
        for seed in range(2):
            ours, theirs = (
                upload_to_labels(client, frame, device=where, seed=seed)[1]
                for where in (device.type, "cpu")
            )
            runs.append((path.name, ari(truth, ours), ari(truth, theirs), ari(ours, theirs)))
    means = pd.DataFrame(runs).groupby(0).mean()
    show(
        ["tabular, ARI on the GPU", "on the CPU", "between them", "the least between them"],
        [[*(mean_and_error(means[at]) for at in means), min(run[3] for run in runs)]],
    )


def check_peaks(device, rows):
    points = np.random.default_rng(0).normal(size=(rows, 64)).astype(np.float32)
    cutoff = cutoff_at(pair_distances(space := Space(points, device=device)), 0.02)
    ours, peaks = timed(lambda: find_peaks(space, kernel_density(space, cutoff)))
    theirs, (density, delta) = timed(
        lambda: plain_peaks(torch.from_numpy(points).to(device), cutoff, 2048)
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


def check_training(device, networks):
    data = np.random.default_rng(0).normal(size=(4000, 64)).astype(np.float32)
    recipe = Recipe("relu", 300, 128, 0.005, "adamw", corruption=0.25, score_hidden_only=True)
    trainer, repeats = Trainer(device, 0, networks), min(3, networks)
    ours = seconds(
        lambda: trainer.train_whole(data, [64] * 3, recipe, np.arange(64), silent), repeats
    )
    theirs = seconds(lambda: plain_training(torch.from_numpy(data).to(device), networks), repeats)
    print(
        f"training {networks} networks: {ours:.2f} s; an eager loop for each {theirs:.2f} s; "
        f"{theirs / ours:.1f}x"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--data", type=Path, help="see docs/benchmarks.md")
    given = parser.parse_args()
    device, real = given.device, given.device.type == "cuda"
    if real and (why := why_no_gpu()):
        return print(f"There is no GPU to use ({why}), so nothing was checked.")
    check_peaks(device, 1_000_000 if real else 2000)
    check_training(device, 8 if real else 1)
    with warm_service() as service:
        header = ["Fit", "GPU, s", "CPU, s", "ratio", "ARI between them", "rows scored otherwise"]
        show(header, fits(service.client, device, given.data))
        if given.data:
            check_quality(service.client, device, given.data)


if __name__ == "__main__":
    main()
