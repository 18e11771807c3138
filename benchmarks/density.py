"""Exact density and delta, beside plain PyTorch, pydpc and DADApy's ADP.

DADApy needs NumPy 1: pass `--dadapy` the Python of an environment that has it.
"""

import subprocess
import tempfile
from functools import partial

import numpy as np
import psutil
import pydpc
import torch

from benchmarks.common import arguments, peak_memory, seconds, show, timed
from benchmarks.peers import plain_peaks
from peakmix.peaks.density import cutoff_at, find_peaks, kernel_density, pair_distances
from peakmix.peaks.space import Space

ADP = """
import os, sys, time, numpy
from dadapy import Data
points = numpy.load(sys.argv[1]).astype(float)
started = time.perf_counter()
data = Data(points, verbose=False, n_jobs=os.cpu_count())
data.compute_clustering_ADP()
print(time.perf_counter() - started)
"""


def cloud(rows):
    random = np.random.default_rng(0)
    return (
        random.normal(size=(10, 64))[random.integers(10, size=rows)]
        + random.normal(size=(rows, 64))
    ).astype(np.float32)


def exact(points, cutoff=None):
    space = Space(points)
    return find_peaks(
        space, kernel_density(space, cutoff or cutoff_at(pair_distances(space), 0.02))
    )


def main():
    given = arguments(__doc__, data=False, dadapy=None)
    small, large = cloud(20_000), cloud(100_000)
    with peak_memory([psutil.Process()]) as peak:
        ours_large = seconds(lambda: exact(large), 1)
    ours_small = seconds(lambda: exact(small))
    theirs, peer = timed(lambda: pydpc.Cluster(small.astype(float), fraction=0.02, autoplot=False))
    plain = min(
        seconds(partial(plain_peaks, torch.from_numpy(small), peer.kernel_size, rows), 1)
        for rows in (64, 256, 2048)
    )
    rows = [
        ("20,000 x 64", ours_small, name, took, f"{took / ours_small:.1f}x")
        for name, took in {"`torch.cdist` in chunks": plain, "pydpc": theirs}.items()
    ]
    if given.dadapy:
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, large)
            theirs = float(
                subprocess.check_output([given.dadapy, "-c", ADP, file.name]).split()[-1]
            )
        rows.append(
            ("100,000 x 64", ours_large, "DADApy ADP", theirs, f"{theirs / ours_large:.1f}x")
        )
    show(["Points", "Peakmix, s", "Peer", "Peer, s", "Ratio"], rows)
    peaks = exact(small, peer.kernel_size)
    others = peaks.parent >= 0
    print(f"Peak memory at 100,000 x 64, whole process: {peak[0]:.2f} GB")
    print(
        "Against pydpc at its cutoff: density within "
        f"{np.abs(peaks.density / peer.density - 1).max():.1e},"
    )
    print(f"parents the same for {(peaks.parent == peer.neighbour)[others].mean():.4%},")
    print(f"delta within 1e-6 for {np.isclose(peaks.delta, peer.delta, 1e-6)[others].mean():.4%}.")


if __name__ == "__main__":
    main()
