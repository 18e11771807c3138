"""Whether a table holds groups at all, and in which columns.

The null is one population: facts with one mode each, categories independent of everything, and
numbers tied together by no more than a Gaussian copula. Four things speak against it: a column
with a valley, a block of facts that the null does not explain, a gap that no neighbour crosses,
and ranks that lie unevenly. Each test allows for the number of columns.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from peakmix.encoders.embedding import Layout
from peakmix.methods.auto.clumps import LEAST_TESTED, is_uneven, islands
from peakmix.methods.auto.findings import Findings
from peakmix.methods.auto.marginals import mostly_amounts
from peakmix.runtime.arrays import Indexes, Mask, Values

_MOST_TESTED = 256  # the pairs' tables grow with the square of the columns
_CONCLUSIVE_ROWS = 250  # among fewer, the two axes of a real shape can pass for independent
_SHAPE_DIMENSIONS = 3  # in more, a sample of thousands is too thin to trace a shape


@dataclass(frozen=True)
class Structure:
    """Which columns hold the groups. Each mask is over the scalar columns."""

    layout: Layout
    facts: Indexes
    """The fact that each column states."""
    distinct: Indexes
    """How many values each column has."""
    lead: Mask
    """The columns of the first view."""
    learned: bool = False
    """Whether they predict each other, which is what the autoencoder learns from."""
    sides: list[Mask] = field(default_factory=list)
    """Blocks of columns that would split the rows in ways that owe nothing to the lead's."""
    notable: list[Mask] = field(default_factory=list)
    """The sides that show more than a link between two categories, best first."""

    @property
    def free(self) -> Mask:
        """The columns that are in no side block."""
        return ~_union(self.sides, len(self.lead))


def find_structure(values: Values, spread: Values, categorical: Mask) -> Structure:
    """Test the null on a sample's `values`. `spread` holds them with rounding undone."""
    if values.shape[1] > _MOST_TESTED:
        return untested(values)
    findings = Findings(values, spread, categorical, idling=True)
    found = _structure(findings, values)
    if found.layout == "none" and findings.idle.any():  # then those columns may be all there is
        return _structure(Findings(values, spread, categorical, idling=False), values)
    return found


def untested(values: Values) -> Structure:
    """For a table that the tests cannot take: every column is a fact, and counts."""
    distinct = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0) + 1
    everything = np.ones(len(distinct), bool)
    return Structure("groups", np.arange(len(distinct)), distinct, everything, learned=True)


def _structure(findings: Findings, values: Values) -> Structure:
    rows, width = values.shape
    whole = Structure("groups", findings.facts, findings.distinct, np.ones(width, bool))
    if findings.count_facts(whole.lead) == 1 and findings.has_few_values(whole.lead):
        return replace(whole, layout="kinds")
    grouped = findings.grouped_blocks()
    lone = findings.valleys & ~_union(grouped, width)
    ranked = sorted([*grouped, *[lone] * bool(lone.any())], key=findings.worth, reverse=True)
    core = _union(ranked[:1], width)
    lead = findings.grown(core)
    sides = [block for block in ranked if not (block & lead).any()]
    notable = [side for side in sides if findings.worth(side) > 2]
    found = replace(whole, sides=[*sides, findings.idle], notable=notable)
    if core.sum() <= _SHAPE_DIMENSIONS or not findings.tied[core].any():
        core = _with_shapes(findings, core, findings.continuous & found.free)
        lead |= core
    if not core.any():
        return _without_evidence(findings, whole, rows)
    # One more column may have got into the lead by chance; several belong.
    if (lead & ~core).sum() <= 1 and _are_coordinates(findings, core, values):
        several = findings.count_facts(core) > 1
        return replace(found, layout="shapes" if several else "groups", lead=core)
    learned = bool(findings.tied[lead].any())
    return replace(found, lead=lead if learned else core, learned=learned)


def _union(blocks: list[Mask], width: int) -> Mask:
    return np.asarray(np.any([np.zeros(width, bool), *blocks], axis=0))


def _with_shapes(findings: Findings, core: Mask, continuous: Mask) -> Mask:
    """Columns that say nothing one by one, or in pairs, may still do so together."""
    spread = findings.spread
    more = islands(spread[:, continuous]) > islands(spread[:, core & continuous])
    if more or (not core.any() and is_uneven(spread[:, continuous])):
        return core | continuous
    is_plane = core.any() and (core <= continuous).all() and continuous.sum() == 2
    independent = len(spread) >= _CONCLUSIVE_ROWS and not findings.tied[continuous].any()
    return continuous if is_plane and not independent else core


def _are_coordinates(findings: Findings, block: Mask, values: Values) -> bool:
    """Whether density can be read in these columns as they are."""
    return bool(
        block.sum() <= _SHAPE_DIMENSIONS
        and (block <= findings.continuous).all()
        and np.isnan(values[:, block]).mean() < 0.01
        and not mostly_amounts(values[:, block])
    )


def _without_evidence(findings: Findings, whole: Structure, rows: int) -> Structure:
    """One population, unless the table is mostly one fact with a few values, or is tiny."""
    largest = findings.facts == np.bincount(findings.facts).argmax()
    if largest.mean() > 0.5 and findings.has_few_values(largest):
        return replace(whole, layout="kinds", lead=largest)
    if rows < LEAST_TESTED:
        return whole
    return replace(whole, layout="none", learned=bool(findings.tied.any()))
