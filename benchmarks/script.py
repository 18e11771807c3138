"""The careful script: what a skilled analyst writes to cluster a large CSV file fast."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score

SAMPLE = 4000


def cluster_file(path, target, ignore=(), seed=0):
    """k-means on a sample, with k from 2 to 10 by the silhouette. Writes every row's label."""
    reading = pyarrow.csv.ConvertOptions(auto_dict_encode=True, auto_dict_max_cardinality=1 << 16)
    table = pyarrow.csv.read_csv(path, convert_options=reading).drop_columns(list(ignore))
    columns = [column.combine_chunks() for column in table.columns]
    levels = [each for each in columns if pa.types.is_dictionary(each.type)]
    numbers = np.empty((len(table), len(columns) - len(levels)), np.float32, order="F")
    for at, each in enumerate(c for c in columns if not pa.types.is_dictionary(c.type)):
        numbers[:, at] = pc.cast(each, pa.float32(), safe=False)
    codes = [each.indices.to_numpy() for each in levels]
    rows = np.random.default_rng(seed).choice(len(table), min(SAMPLE, len(table)), replace=False)
    numbers -= np.nanmean(numbers[rows], axis=0)
    numbers /= np.nanstd(numbers[rows], axis=0) + 1e-9
    np.nan_to_num(numbers, copy=False)
    sizes = [len(each.dictionary) for each in levels]
    hot = [each[rows, None] == np.arange(size) for each, size in zip(codes, sizes, strict=True)]
    centers = _best_centers(np.hstack([numbers[rows], *hot], dtype=np.float32), seed)
    of_numbers, *of_levels, _ = np.split(centers.T, np.cumsum([numbers.shape[1], *sizes]))
    scores = numbers @ of_numbers - (centers**2).sum(axis=1) / 2
    for each, lookup in zip(codes, of_levels, strict=True):
        scores += np.ascontiguousarray(lookup).take(each, axis=0)
    labels = pa.table({"row": np.arange(1, len(table) + 1), "cluster": scores.argmax(axis=1)})
    pyarrow.csv.write_csv(labels, target)


def _best_centers(sample, seed):
    distances = pairwise_distances(sample)
    fits = [KMeans(k, n_init=1, random_state=seed).fit(sample) for k in range(2, 11)]
    best = max(fits, key=lambda fit: silhouette_score(distances, fit.labels_, metric="precomputed"))
    return best.cluster_centers_
