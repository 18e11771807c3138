"""What an analyst would otherwise run, on standardised numbers and one-hot categories."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def typed(frame, categorical=None):
    """The frame with its numbers as numbers, and the names of its other columns."""
    numbers = frame.replace("", np.nan).apply(pd.to_numeric, errors="coerce")
    if categorical is None:
        categorical = [name for name in frame if numbers[name].isna().all()]
    return numbers.assign(**{name: frame[name] for name in categorical}), categorical


def encoder(frame, categorical):
    numeric = [name for name in frame if name not in categorical]
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numeric),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32),
            categorical,
        ),
    )


def encode(frame, categorical):
    """The same as `encoder`, by pandas, which is several times faster."""
    numbers = frame.drop(columns=categorical).astype(np.float32)
    scaled = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    levels = [pd.get_dummies(frame[name], dummy_na=frame[name].hasnans) for name in categorical]
    return np.hstack([part.to_numpy() for part in (scaled, *levels)], dtype=np.float32)


def kmeans(matrix, k, seed=0, starts=1):
    return KMeans(k, n_init=starts, random_state=seed).fit_predict(matrix)


def kmeans_by_silhouette(matrix, most=20, seed=0, starts=1):
    """The silhouette is taken on at most 5,000 rows, as it is quadratic."""
    found = [kmeans(matrix, k, seed, starts) for k in range(2, most + 1)]
    return max(
        found,
        key=lambda labels: silhouette_score(matrix, labels, sample_size=5000, random_state=seed),
    )


def hdbscan(matrix):
    """No cluster under 2% of the rows. Each row of noise joins its nearest clustered row."""
    labels = HDBSCAN(max(5, len(matrix) // 50), min_samples=5, copy=True).fit_predict(matrix)
    if not (kept := labels >= 0).any():
        return labels
    return KNeighborsClassifier(1).fit(matrix[kept], labels[kept]).predict(matrix)


def split(frame, categorical):
    """Standardised numbers, and category codes."""
    numbers = frame.drop(columns=categorical).astype(float)
    codes = np.array(
        [pd.factorize(frame[name], use_na_sentinel=False)[0] for name in categorical], int
    )
    return ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy(), codes.reshape(
        -1, len(frame)
    ).T


def kprototypes(numbers, codes, k, seed=0, **settings):
    """k-means or k-modes where there is only one kind of column."""
    from kmodes.kmodes import KModes
    from kmodes.kprototypes import KPrototypes

    if not codes.shape[1]:
        return kmeans(numbers, k, seed, settings.get("n_init", 10))
    if not numbers.shape[1]:
        return KModes(k, random_state=seed, **settings).fit_predict(codes)
    places = list(range(numbers.shape[1], numbers.shape[1] + codes.shape[1]))
    return KPrototypes(k, random_state=seed, **settings).fit_predict(
        np.hstack([numbers, codes]), categorical=places
    )


def stepmix(numbers, codes, ks, seed=0):
    """A latent class model for each k; its labels and its BIC."""
    from stepmix.stepmix import StepMix

    parts = {"gaussian_diag": numbers, "categorical": codes}
    measurement = {
        kind: {"model": kind, "n_columns": part.shape[1]}
        for kind, part in parts.items()
        if part.shape[1]
    }
    data, labels, bic = np.hstack([numbers, codes]), {}, {}
    for k in ks:
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            model = StepMix(
                k,
                measurement=measurement,
                random_state=seed,
                max_iter=200,
                progress_bar=0,
                verbose=0,
            ).fit(data)
            labels[k], bic[k] = model.predict(data), model.bic(data)
    return labels, bic


def plain_peaks(points, cutoff, chunk_rows):
    """Exact density and delta, by PyTorch's distances in chunks."""
    chunks = points.split(chunk_rows)
    density = torch.cat(
        [(-((torch.cdist(chunk, points) / cutoff) ** 2)).exp().sum(1) - 1 for chunk in chunks]
    )
    pairs = zip(chunks, density.split(chunk_rows), strict=True)
    delta = [
        torch.cdist(chunk, points).masked_fill(density <= own[:, None], torch.inf).min(1)[0]
        for chunk, own in pairs
    ]
    return density.cpu().numpy(), torch.cat(delta).cpu().numpy()
