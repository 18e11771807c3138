"""Find an ordered list of rules that labels rows as a model does.

A rule is worth the rows that it puts right, less those that it puts wrong, less a price for each
condition. Every row of another cluster that meets it costs a little too, even one that an earlier
rule has taken, so that each rule can be read by itself.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from peakmix.exports.rules.candidates import (
    Bits,
    Pool,
    bits_of,
    for_any_cluster,
    for_cluster,
    meets,
)
from peakmix.model.model import Model
from peakmix.model.takeaway import RuleList, StoredRule, Test
from peakmix.runtime.arrays import Indexes, Mask, Values
from peakmix.scoring.score import score_rows
from peakmix.tables.typed import Rows

_MOST_RULES, _MOST_TESTS = 3, 4  # of a cluster and of a rule: what can be said in a meeting
_SEARCHED_ROWS, _COLUMNS = 5000, 40
_BEAM, _MANY_CLUSTERS = 4, 30  # past so many, the search follows one lead and revises nothing
_PRICE, _LEAST_ROWS = 0.01, 1.5  # of a condition: this share of a cluster, and more than one row
_STRAY = 2, 1, 0.5, 0.2, 0.1
"""For each round. Rules that start out broad would leave no gain for a second one."""


class _Rule(NamedTuple):
    cluster: int
    tests: tuple[Test, ...]
    bits: Bits
    worth: float


def find_rules(model: Model, rows: Rows) -> RuleList:
    """Of many rows, some are searched, and all are counted."""
    values, labels = np.asfortranarray(rows.values), score_rows(model.score, rows).cluster
    step = -(-len(labels) // _SEARCHED_ROWS)
    found = _Search.on(model, np.asfortranarray(values[::step]), labels[::step]).run()
    given, rules = np.full(len(labels), -1), []
    for rule in found:
        tests, met = _needed(rule.tests, values)
        given[met & (given < 0)] = rule.cluster
        members = labels == rule.cluster
        hits = np.count_nonzero(met & members)
        shares = {"coverage": hits / members.sum(), "precision": hits / met.sum()}
        rules.append(StoredRule(cluster=rule.cluster, tests=tests, **shares))
    otherwise = int(np.bincount(labels[given < 0] if (given < 0).any() else labels).argmax())
    fidelity = np.mean(np.where(given < 0, otherwise, given) == labels)
    return RuleList(rules=rules, otherwise=otherwise, fidelity=fidelity, rows=len(labels))


def _needed(tests: tuple[Test, ...], values: Values) -> tuple[list[Test], Mask]:
    """Without any that later ones have made idle; and the rows that meet them."""
    masks = [meets(test, values) for test in tests]
    kept, met = list(range(len(tests))), np.all(masks, axis=0)
    for at in range(len(tests)):
        rest = [other for other in kept if other != at]
        if rest and np.array_equal(np.all([masks[other] for other in rest], axis=0), met):
            kept = rest
    return [tests[at] for at in kept], met


def _size(bits: Bits) -> Values:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.int32))


@dataclass
class _Search:
    common: Pool
    own: dict[int, Pool]
    members: dict[int, Bits]
    everyone: Bits
    rules: list[_Rule] = field(default_factory=list)
    stray: float = 0

    @classmethod
    def on(cls, model: Model, values: Values, labels: Indexes) -> "_Search":
        columns = model.by_influence()[:_COLUMNS]
        sizes = np.bincount(labels)
        clusters = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
        masks: dict[int, Mask] = {c: labels == c for c in clusters if len(clusters) > 1}
        return cls(
            Pool.of(for_any_cluster(columns, values), values),
            {c: Pool.of(for_cluster(columns, values, mask), values) for c, mask in masks.items()},
            {cluster: bits_of(mask) for cluster, mask in masks.items()},
            bits_of(labels >= 0),
        )

    @property
    def _thorough(self) -> bool:
        return len(self.members) <= _MANY_CLUSTERS

    def run(self) -> list[_Rule]:
        """Each cluster gains a rule in turn. Then each rule is sought anew, given the others."""
        for self.stray in _STRAY:
            for cluster in self.members:
                if sum(rule.cluster == cluster for rule in self.rules) < _MOST_RULES:
                    self._add(cluster, [len(self.rules), 0])
            for rule in list(self.rules) * self._thorough:
                at = next(at for at, each in enumerate(self.rules) if each is rule)
                del self.rules[at]
                self._add(rule.cluster, [at], rule)
        return self.rules

    def _add(self, cluster: int, places: list[int], former: _Rule | None = None) -> None:
        """At the best of the places, if it is worth having, as a cluster's only rule mostly is."""
        pool = self.common.joined(self.own[cluster])
        found = [(self._best(cluster, pool, at, former), at) for at in dict.fromkeys(places)]
        rule, at = max(found, key=lambda pair: pair[0].worth)
        alone = all(each.cluster != cluster for each in self.rules)
        hits, met = _size(rule.bits & self.members[cluster]), _size(rule.bits)
        if rule.tests and (rule.worth > 0 or (alone and 2 * hits > met)):
            self.rules.insert(at, rule)

    def _stakes(self, cluster: int, place: int) -> tuple[Bits, Bits]:
        """The rows that a rule at this place would put right, and those that it would put wrong."""
        free, right = self.everyone.copy(), np.zeros_like(self.everyone)
        for rule in self.rules[:place]:
            free &= ~rule.bits
        left = free.copy()
        for rule in self.rules[place:]:
            right |= left & rule.bits & self.members[rule.cluster]
            left &= ~rule.bits
        return free & self.members[cluster] & ~right, right & ~self.members[cluster]

    def _best(self, cluster: int, pool: Pool, place: int, former: _Rule | None) -> _Rule:
        """A beam search, one condition after another."""
        gains, losses = self._stakes(cluster, place)
        others = self.everyone & ~self.members[cluster]
        typical = min(_size(self.members[cluster]), _size(self.everyone) / len(self.members))
        prices = pool.costs * max(_PRICE * float(typical), min(_LEAST_ROWS, float(typical) / 5))

        def worth(bits: Bits) -> Values:
            return _size(bits & gains) - _size(bits & losses) - self.stray * _size(bits & others)

        best = _Rule(cluster, (), self.everyone, -np.inf)
        if former:
            price = sum(prices[pool.tests.index(test)] for test in former.tests)
            best = former._replace(worth=float(worth(former.bits) - price))
        beam = (
            [((), self.everyone, 0.0)]
            if pool.tests
            else list[tuple[tuple[int, ...], Bits, float]]()
        )
        for _ in range(_MOST_TESTS):
            leads = {}
            for chosen, bits, paid in beam:
                worths = worth(narrowed := pool.bits & bits) - paid - prices
                worths[(narrowed == bits).all(axis=1) | ~(narrowed & gains).any(axis=1)] = -np.inf
                for at in self._varied(worths, pool):
                    leads[narrowed[at].tobytes()] = worths[at], (*chosen, at), paid + prices[at]
            ranked = sorted(leads.items(), key=lambda pair: -pair[1][0])[: self._width]
            beam = [(ats, np.frombuffer(key, np.uint64), paid) for key, (_, ats, paid) in ranked]
            if ranked and (top := ranked[0][1][0]) > best.worth:
                best = _Rule(cluster, tuple(pool.tests[at] for at in beam[0][0]), beam[0][1], top)
            beam = [each for each in beam if _size(each[1] & gains) - each[2] > best.worth]
        return best

    @property
    def _width(self) -> int:
        return _BEAM if self._thorough else 1

    def _varied(self, worths: Values, pool: Pool) -> list[int]:
        """The best condition on each of the best few columns."""
        firsts: dict[int, int] = {}
        for at in np.argsort(-worths, kind="stable")[:100].tolist():
            if worths[at] > -np.inf and len(firsts) < self._width:
                firsts.setdefault(pool.tests[at].column, at)
        return list(firsts.values())
