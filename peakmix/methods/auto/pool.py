"""From a sample to its pool of candidate partitions, each with the evidence on it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from peakmix.methods.auto.candidates import MOST_PROPOSED, SCORED, Candidate, propose, tree_spaces
from peakmix.methods.auto.evidence import Columns, weigh_evidence
from peakmix.methods.auto.spaces import Name, Spaces, make_spaces
from peakmix.methods.auto.structure import Structure
from peakmix.methods.base import Sample
from peakmix.peaks.levels import Choice, choose_level
from peakmix.peaks.refine import means_of
from peakmix.peaks.silhouette import Silhouettes
from peakmix.peaks.space import Space
from peakmix.peaks.tree import Tree
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.runtime.devices import serial_torch
from peakmix.runtime.threads import threads
from peakmix.tables.typed import Rows

_SEARCH_ROWS = 2000
"""Enough for a dozen clusters. Finer groups are left to the scored level, which sees all rows."""
_DISTINCT = 0.2
"""The silhouette that every one of many clusters needs. Shreds of one group, which tempt the
score, leave some cluster below it."""
_ONE_COLUMN = 0.8  # of the distance between two clusters, for them to differ in that alone


@dataclass(frozen=True)
class Pool:
    """Candidates over some `rows` of the sample. The first is `scored`, which covers all."""

    spaces: Spaces
    scored: Choice
    rows: Indexes
    candidates: list[Candidate]
    evidence: Floats
    agreement: Floats


def gather(sample: Sample, spread: Rows, structure: Structure, steps: int) -> Pool:
    """Train, cut each space at each level, and weigh the results. `spread` has rounding undone."""
    spaces = make_spaces(replace(sample, rows=spread), structure, steps)
    count = len(spaces.x)
    rows = np.linspace(0, count, min(count, _SEARCH_ROWS), endpoint=False).astype(np.intp)
    few, trees, proposed = spaces.of_rows(rows), dict[Name, Tree](), list[Candidate]()
    with serial_torch(), threads() as pool:
        scoring = pool.submit(_scored, spaces, sample.device)
        groups = tree_spaces(few.points)
        for names, (tree, own) in zip(groups, pool.map(partial(propose, few), groups), strict=True):
            trees |= dict.fromkeys(names, tree)
            proposed += own
        proposed.sort(key=lambda each: each.family)
        scored = scoring.result()
        candidates = [Candidate(SCORED, "learned", scored.labels[rows]), *proposed]
        columns = Columns(sample.rows.values[rows], sample.categorical, structure)
        evidence, agreement = weigh_evidence(candidates, few.points, trees, columns)
    return Pool(spaces, scored, rows, candidates, evidence, agreement)


def _scored(spaces: Spaces, device: torch.device) -> Choice:
    """The best level of the learned tree. Many clusters are believed only if each is distinct."""
    space = Space(spaces.points["learned"], device=device)
    choice = choose_level(space, None)
    labels = choice.labels
    if labels.max() < MOST_PROPOSED or (
        Silhouettes(space, labels)(labels)[1].min() >= _DISTINCT and not _are_cells(spaces, labels)
    ):
        return choice
    return choose_level(space, None, most=MOST_PROPOSED)


def _are_cells(spaces: Spaces, labels: Indexes) -> bool:
    """Whether most clusters have a twin that differs in one category, as in a cross-tabulation."""
    means, owners = means_of(labels, spaces.x), spaces.inputs.owners()
    twins = 0
    for at, mean in enumerate(means):
        squared = (np.delete(means, at, axis=0) - mean) ** 2
        nearest = squared[squared.sum(axis=1).argmin()]
        twins += np.bincount(owners, nearest * spaces.levels).max() >= _ONE_COLUMN * nearest.sum()
    return 2 * twins > len(means)
