"""The tables of a result. The report, the workbook and a notebook all show these."""

from dataclasses import dataclass, field

from peakmix import palette
from peakmix.results.clusters import Clusters, HeatRow
from peakmix.results.outcomes import Estimate, Outcome
from peakmix.results.rules import Rules
from peakmix.results.table import ColumnSummary, Role
from peakmix.wording import Value, count, figure

_ROLES: dict[Role, str] = {
    "feature": "clustered on",
    "describe": "described only",
    "outcome": "the outcome",
    "weight": "the rows' weights",
    "identifier": "names the rows",
    "unused": "left out",
}


@dataclass(frozen=True)
class Figure:
    """A value, with how it is to be shown."""

    value: Value | int
    share: bool = False
    effect: float = 0

    def __str__(self) -> str:
        return count(self.value) if isinstance(self.value, int) else figure(self.value, self.share)

    @property
    def shade(self) -> str | None:
        """Its background."""
        return palette.shade(self.effect)


Row = list[Figure | str]


@dataclass(frozen=True)
class Sheet:
    """A table. Its words are strings, and all else is a `Figure`."""

    title: str
    header: list[str]
    rows: list[Row] = field(default_factory=list)


def clusters_sheet(found: Clusters) -> Sheet:
    """A row for each cluster."""
    rows: list[Row] = [
        [
            Figure(each.id),
            each.name,
            Figure(each.size),
            Figure(each.share, share=True),
            Figure(each.stability),
            "; ".join([*each.outcome_lines, *(trait.text for trait in each.traits[:3])]),
        ]
        for each in found.clusters
    ]
    return Sheet("Clusters", ["Cluster", "Name", "Rows", "Share", "Stability", "In short"], rows)


def heat_sheet(found: Clusters) -> Sheet:
    """A row for each telling column or level, and a column for each cluster."""
    rows: list[Row] = [
        [
            each.label,
            _figure_of(each),
            Figure(each.overall, share=each.figure == "share"),
            *(
                Figure(value, each.figure == "share", effect)
                for value, effect in zip(each.values, each.effects, strict=True)
            ),
        ]
        for each in found.heat
    ]
    names = [each.title for each in found.clusters]
    return Sheet("Heat table", ["Column", "Figure", "All rows", *names], rows)


def _figure_of(row: HeatRow) -> str:
    return row.figure + ", described only" * (not row.fitted)


def estimates(outcome: Outcome | None) -> dict[str, Estimate]:
    """Each of an outcome's figures, by what it is of."""
    if not outcome:
        return {}
    rates = {f"{outcome.column} is {value}": each for value, each in (outcome.rates or {}).items()}
    return rates or ({f"mean {outcome.column}": outcome.mean} if outcome.mean else {})


def outcomes_sheet(found: Clusters) -> Sheet:
    """Every rate or mean, with its interval."""
    groups = [*((each.title, each.outcome) for each in found.clusters), ("All rows", found.outcome)]
    rows: list[Row] = [
        [
            title,
            name,
            Figure(outcome.count),
            *(Figure(end, share=bool(outcome.rates)) for end in (e.value, e.low, e.high)),
        ]
        for title, outcome in groups
        if outcome
        for name, e in estimates(outcome).items()
    ]
    return Sheet(
        "Outcomes", ["Cluster", "Outcome", "Rows known", "Value", "95% from", "95% to"], rows
    )


def rules_sheet(rules: Rules | None) -> Sheet:
    """In the order in which they are tried."""
    each = [(rule, own) for own in rules.clusters for rule in own.rules] if rules else []
    rows: list[Row] = [
        [
            Figure(rule.order),
            rule.text,
            Figure(own.id),
            own.name,
            Figure(rule.coverage, share=True),
            Figure(rule.precision, share=True),
        ]
        for rule, own in sorted(each, key=lambda pair: pair[0].order)
    ]
    return Sheet("Rules", ["Order", "If", "Cluster", "Name", "Coverage", "Precision"], rows)


def columns_sheet(title: str, columns: list[ColumnSummary], found: Clusters | None) -> Sheet:
    """How each column was read; and its influence, if it is a column of the table `found`."""
    influence = {each.column: each.influence for each in found.influence} if found else {}
    rows: list[Row] = [
        [
            each.name,
            each.type,
            _ROLES[each.role],
            each.reason,
            Figure(each.missing),
            *[Figure(influence.get(each.name), share=True)] * bool(found),
        ]
        for each in columns
    ]
    header = ["Column", "Type", "Use", "Why", "Missing", *["Explained"] * bool(found)]
    return Sheet(title, header, rows)


def profile(found: Clusters) -> Sheet:
    """A row for each cluster, with its outcome and its typical value in every column."""
    header = [
        "cluster",
        "name",
        "size",
        "share",
        *estimates(found.outcome),
        *found.clusters[0].center,
    ]
    rows: list[Row] = [
        [
            Figure(each.id),
            each.name,
            Figure(each.size),
            Figure(each.share, share=True),
            *(
                Figure(estimate.value, share=bool(each.outcome and each.outcome.rates))
                for estimate in estimates(each.outcome).values()
            ),
            *map(Figure, each.center.values()),
        ]
        for each in found.clusters
    ]
    return Sheet("Profile", header, rows)
