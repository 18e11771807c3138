"""Levels that have no order."""

from typing import ClassVar, Self

import numpy as np

from peakmix.columns.base.bins import BINS, Bins
from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.levelled import Levelled
from peakmix.columns.base.profile import ColumnProfile, Groups
from peakmix.columns.base.slots import OneHot, Scaled, Style
from peakmix.columns.base.tally import MOST_KEPT
from peakmix.formats.cells import ALWAYS_MISSING, fold
from peakmix.results.clusters import HeatRow, Trait
from peakmix.runtime.arrays import Floats, Values
from peakmix.wording import in_words, percentages

UNSEEN = -1.0
"""The value of a level that the training file did not have, or had too seldom to be listed."""
_LEVELS_APART = 30  # in a measure of influence; the rarer ones count as one
_HEAT_LEVELS = 3  # so that one column does not fill the heat table


class Categorical(Levelled, frozen=True):
    """One-hot in the fit, and profiled by shares and Cohen's h."""

    absent: ClassVar[frozenset[str]] = ALWAYS_MISSING
    unknown: ClassVar[float] = UNSEEN
    ordered: ClassVar[bool] = False

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Codes, and whatever is not numbers."""
        if clues.are_numbers:
            return "codes written in digits" if clues.are_codes else None
        return "categories"

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The levels."""
        return cls.found(clues, conventions), None

    def is_constant(self, evidence: Evidence) -> bool:
        """A tick and a blank are two categories."""
        return len(self.levels) + bool(self.missing) < 2

    def following(self, earlier: Self) -> Self:
        """New levels come after the earlier ones."""
        new = [level for level in self.levels if fold(level) not in earlier.known]
        levels = (earlier.levels + new)[: max(MOST_KEPT, len(earlier.levels))]
        return super().following(earlier).changed(levels=levels, rare_levels=self.rare_levels)

    @property
    def lacked(self) -> str:
        """Only the commonest levels of many are listed."""
        return "had rarely or never" if self.rare_levels else "never had"

    def encoding(self, values: Values, style: Style, most_levels: int) -> Scaled | OneHot:
        """A slot for each common level."""
        return OneHot.fit(values, len(self.levels), most_levels, style)

    def points(self, values: Values) -> Floats:
        """One-hot."""
        codes = np.fmax(values, -2).clip(max=_LEVELS_APART).astype(np.intp)
        return np.eye(_LEVELS_APART + 3)[codes]

    def profile(self, values: Values, groups: Groups) -> ColumnProfile:
        """By the level that each cluster has most in excess. Missing is a level."""
        codes = np.r_[np.nan, UNSEEN, np.arange(len(self.levels))]
        counts = groups.counts(np.fmax(values, -2).astype(np.intp) + 2, len(codes))
        sizes, totals = groups.sizes[:, None], counts.sum(axis=0)
        inside, whole = counts / sizes, totals / totals.sum()
        outside = (totals - counts) / np.maximum(totals.sum() - sizes, 1e-6)
        effects = _arc(inside) - _arc(outside)
        effects[:, 1] = counts[:, 1] = 0  # rare categories are pooled, and have no name
        best, commonest = effects.argmax(axis=1), self.shown(codes[counts.sum(axis=0).argmax()])

        def trait(cluster: int) -> Trait:
            at = best[cluster]
            value = self.shown(codes[at])
            share, overall = round(float(inside[cluster, at]), 4), round(float(whole[at]), 4)
            own, usual = percentages(inside[cluster, at], whole[at])
            return Trait(
                column=self.name,
                value=value,
                overall=commonest,
                share=share,
                overall_share=overall,
                effect=round(float(effects[cluster, at]), 3),
                text=f"{self.name} is {in_words(value)} for {own}, against {usual}",
            )

        def mark(cluster: int) -> str:
            often = "often " * bool(inside[cluster, best[cluster]] <= 0.5)
            return f"{self.name}: {often}{in_words(self.shown(codes[best[cluster]]))}"

        def heat() -> list[HeatRow]:
            present = np.flatnonzero(counts.sum(axis=0))
            if len(present) == 2:  # the rarer says it all
                present = present[[np.argmin(whole[present])]]
            gaps = abs(inside - whole).max(axis=0)[present]
            telling = present[np.argsort(-gaps, kind="stable")]
            return [
                HeatRow(
                    column=self.name,
                    level=in_words(self.shown(codes[at])),
                    figure="share",
                    fitted=self.used,
                    overall=round(float(whole[at]), 6),
                    values=inside[:, at].round(6).tolist(),
                    effects=(effects[:, at].round(3) * (groups.k > 1)).tolist(),
                )
                for at in telling[:_HEAT_LEVELS]
            ]

        between = (sizes * (inside - whole) ** 2).sum() / totals.sum()
        names = [*self.levels[:BINS], "(other)", "(missing)"]
        return ColumnProfile(
            typical=codes[counts.argmax(axis=1)],
            effects=effects.max(axis=1),
            explained=float(between / max(1 - whole @ whole, 1e-12)),
            distribution=groups.distribution(
                Bins(column=self.name, bins=names, edges=None), values
            ),
            trait=trait,
            mark=mark,
            heat=heat,
        )


def _arc(shares: Values) -> Values:
    return np.asarray(2 * np.arcsin(np.sqrt(shares.clip(0, 1))))
