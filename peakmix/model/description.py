"""What a model keeps of its clusters' profiles.

These types are part of the file format. They are apart from those in `peakmix.results`, so that
an answer can change while stored models stay as they are.
"""

from pydantic import BaseModel

_Cell = float | str | None


class _Record(BaseModel, frozen=True, from_attributes=True):
    pass


class StoredEstimate(_Record, frozen=True):
    """A rate or a mean, with its interval."""

    value: float | None
    count: int
    low: float | None
    high: float | None


class StoredOutcome(_Record, frozen=True):
    """The outcome among some rows."""

    column: str
    count: int
    mean: StoredEstimate | None
    rates: dict[str, StoredEstimate] | None


class StoredTrait(_Record, frozen=True):
    """One way in which a cluster differs from the other rows."""

    column: str
    value: _Cell
    overall: _Cell
    share: float | None
    overall_share: float | None
    effect: float
    text: str


class StoredCluster(_Record, frozen=True):
    """One cluster."""

    id: int
    name: str
    size: int
    share: float
    center: dict[str, _Cell]
    traits: list[StoredTrait]
    words: list[str]
    examples: list[int]
    silhouette: float
    stability: float
    outcome: StoredOutcome | None
    renamed: bool = False
    mark: int | None = None
    """Before format 4, the id served."""


class StoredScore(_Record, frozen=True):
    """Of one number of clusters."""

    k: int
    score: float


class StoredQuality(_Record, frozen=True):
    """Of the clusters as a whole."""

    silhouette: float
    stability: float
    verdict: str


class StoredInfluence(_Record, frozen=True):
    """Of one column."""

    column: str
    influence: float


class StoredView(_Record, frozen=True):
    """One grouping of the table."""

    id: int
    k: int
    columns: list[str]


class StoredMove(_Record, frozen=True):
    """Of some rows, from an earlier model's cluster to one of this."""

    old: int
    new: int
    share: float


class StoredName(_Record, frozen=True):
    """Of one cluster."""

    id: int
    name: str


class StoredComparison(_Record, frozen=True):
    """With the model that this one started from."""

    rows: int
    kept: float
    moves: list[StoredMove]
    appeared: list[StoredName]
    gone: list[StoredName]


class StoredLift(_Record, frozen=True):
    """Of guided clusters."""

    rows: int
    auc: float | None
    low: float | None
    high: float | None


class StoredHeat(_Record, frozen=True):
    """One row of the heat table."""

    column: str
    level: str | None
    figure: str
    fitted: bool
    overall: _Cell
    values: list[_Cell]
    effects: list[float]


class Description(_Record, frozen=True):
    """All the clusters."""

    k: int
    alternatives: list[StoredScore]
    scores: list[StoredScore]
    quality: StoredQuality
    influence: list[StoredInfluence]
    outcome: StoredOutcome | None
    clusters: list[StoredCluster]
    views: list[StoredView] = []
    """Format 1 has none."""
    comparison: StoredComparison | None = None
    guide: StoredLift | None = None
    heat: list[StoredHeat] = []
