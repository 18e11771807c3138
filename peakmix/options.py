"""Everything that a user may set for a fit, declared once for every interface."""

import codecs
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from peakmix.errors import PeakmixError, invalid, nearest_name, quoted

ColumnType = Literal[
    "vector", "image", "audio", "video", "duration", "datetime", "quantity", "ordinal",
    "choices", "text", "identifier", "categorical", "numeric",
]  # fmt: skip
"""Each has a file in `peakmix.columns`. They are asked in this order to recognise a column."""
MethodName = Literal["auto", "dpc-sdae", "hocfs"]
SqlDialect = Literal["sqlite", "postgres", "duckdb", "bigquery", "snowflake"]
ReportFormat = Literal["html", "xlsx"]
Included = Literal["identifiers", "all"]
Device = Literal["auto", "cpu", "cuda"]
Features = Literal["pretrained", "raw"]
MAX_CLUSTERS, MOST_VIEWS = 500, 3  # eight sampled rows for each; as many as a user compares
ViewId = Annotated[int, Field(ge=0, lt=MOST_VIEWS, strict=True)]
_Count = Annotated[int, Field(ge=1, le=MAX_CLUSTERS, strict=True)]


def _count_or_range(given: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """One message, in place of one for each form that it is not."""
    with suppress(ValidationError):
        if isinstance(k := check(given), int) or k[0] <= k[1]:
            return k
    raise ValueError(
        f"Give a whole number from 1 to {MAX_CLUSTERS}, or a range such as [4, 7], lowest first."
    )


ClusterCount = Annotated[_Count | tuple[_Count, _Count], WrapValidator(_count_or_range)]


class Strict(BaseModel):
    """Refuses an unknown key, and names the closest known one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(
                    f"Unknown key {quoted(key)}.{nearest_name(str(key), cls.model_fields)}"
                )
        return given


class ColumnOptions(Strict):
    """How one column is read and weighed."""

    type: ColumnType | None = Field(None, description="Replaces the type that was recognised.")
    weight: float = Field(1, ge=0, le=1000, description="Scales the column; 0 leaves it out.")
    levels: list[str | int | float] | None = Field(
        None, min_length=2, description="An ordinal column's values, lowest first."
    )
    missing: list[str | int | float] | None = Field(
        None,
        description="Codes for missing, such as -200. Any list replaces those found.",
    )
    encoder: str | None = Field(
        None, min_length=1, description="For text or media: one of `GET /encoders`."
    )

    @field_validator("missing", mode="before")
    @classmethod
    def _accept_one_code(cls, given: Any) -> Any:
        return given if isinstance(given, list | tuple | None) else [given]

    @model_validator(mode="after")
    def _levels_are_ordinal(self) -> Self:
        if self.levels and self.type not in (None, "ordinal"):
            raise ValueError("`levels` gives the order of an ordinal column; set type 'ordinal'.")
        return self


class TableOptions(Strict):
    """How a file is written. Whatever is left out is found from the file."""

    delimiter: str | None = Field(
        None, pattern=r"^[\x01-\x09\x0b\x0c\x0e-!#-~]$", description="One ASCII character."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    header_row: int | None = Field(
        None, ge=0, description="The header's line, counted from 1; 0 if there is no header."
    )
    sheet: str | int | None = Field(None, description="A sheet's name, or its number from 1.")
    encoding: str | None = Field(None, description="A Python codec name, such as 'shift_jis'.")
    day_first: bool | None = Field(None, description="Whether 03/04/2020 is the 3rd of April.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "ascii")
        except (LookupError, ValueError):
            raise ValueError(f"Unknown text encoding {quoted(name)}.") from None
        return name and codecs.lookup(name).name


class GroupBy(Strict):
    """How lines, such as purchases, are rolled up into one row for each key."""

    key: str = Field(description="The column that says whose line it is.")
    date: str | None = Field(None, description="The column that gives recency and tenure.")


Rate = Annotated[float, Field(gt=0, le=10)]
Share = Annotated[float, Field(ge=0, lt=1)]
Width = Annotated[int, Field(ge=1, le=4096)]


class AutoParams(Strict):
    """The settings of the default method."""

    steps: int = Field(300, ge=10, le=100_000, description="Training steps, whatever the size.")
    sample_rows: int = Field(4000, ge=100, le=50_000, description="Rows searched for peaks.")


class PaperParams(Strict):
    """What the two published methods have in common."""

    layers: int = Field(3, ge=1, le=10, description="Hidden layers.")
    epochs: int = Field(100, ge=1, le=10_000, description="Passes over the rows, for each layer.")
    fine_tune_epochs: int = Field(100, ge=0, le=10_000, description="Passes for the whole stack.")
    learning_rate: Rate = Field(0.1, description="Adagrad's rate, layer by layer.")
    fine_tune_rate: Rate | None = Field(None, description="Default: a tenth of `learning_rate`.")
    epsilon: float = Field(1e-8, gt=0, le=1, description="Adagrad's epsilon.")
    batch_size: int = Field(128, ge=1, le=100_000, description="Rows in a training step.")
    autoencoder: Literal["plain", "variational"] = Field(
        "plain", description="Whether each code is a point, or a Gaussian that is drawn from."
    )
    kl_weight: float = Field(0.01, gt=0, le=10, description="Of a variational code's divergence.")
    knee: Literal["first", "refined"] = Field("refined", description="The L-method's round for k.")
    sample_rows: int = Field(
        20_000, ge=100, le=2_000_000, description="A larger table is fitted on this many rows."
    )


NeighborRatio = Annotated[float, Field(gt=0, lt=1)] | Literal["auto"]


class DpcSdaeParams(PaperParams):
    """The settings of DPC-SDAE."""

    batch_size: int = Field(1024, ge=1, le=100_000, description="Rows in a training step.")
    hidden_units: Width | None = Field(None, description="Default: the input's width, to 256.")
    noise: Literal["masking", "gaussian"] = Field("masking", description="The input's corruption.")
    dropout: Share = Field(0.2, description="The share masked, or the Gaussian's deviation.")
    hidden_dropout: Share = Field(0.0, description="The share of hidden units dropped.")
    neighbor_ratio: NeighborRatio = Field(0.04, description="Share of pairs within the cutoff.")
    kernel: Literal["gaussian", "cutoff"] = Field("gaussian", description="The density's kernel.")


class HocfsParams(PaperParams):
    """The settings of HOCFS."""

    layers: int = Field(3, ge=1, le=9, description="Hidden layers.")
    hidden_units: Width = Field(64, description="The width of each layer.")
    dropout: Share | Literal["adaptive"] = Field("adaptive", description="Or a constant share.")
    weight_decay: float = Field(1e-4, ge=0, le=1, description="The penalty on squared weights.")
    fusion: Literal["outer", "concat"] = Field("outer", description="How modalities are joined.")
    factors: Literal["centered", "plain"] = Field(
        "centered", description="Of unit length beside a constant; or as the layers give them."
    )
    knee: Literal["first", "refined"] = Field("first", description="The L-method's round for k.")
    sigma: float = Field(1.0, gt=0, le=100, description="The tensor distance's length scale.")
    neighbor_ratio: NeighborRatio = Field(0.02, description="Share of pairs within the cutoff.")
    kernel: Literal["gaussian", "cutoff"] = Field("cutoff", description="The density's kernel.")


Params = AutoParams | DpcSdaeParams | HocfsParams
PARAMS: dict[MethodName, type[Params]] = {
    "auto": AutoParams,
    "dpc-sdae": DpcSdaeParams,
    "hocfs": HocfsParams,
}


class Options(Strict):
    """The options of a fit. All are optional."""

    method: MethodName = Field("auto", description="The default, or one of the two papers.")
    k: ClusterCount | None = Field(
        None, description="The number of clusters, or `[min, max]`; found when absent."
    )
    min_share: Share = Field(0, description="The least share of the rows that a cluster may hold.")
    view: ViewId = Field(0, description="Which of the table's groupings to publish; see `views`.")
    start_from: str | None = Field(
        None, min_length=1, description="A job's id or a model's name, whose clusters continue."
    )
    use: list[str] = Field([], description="The only columns to fit; the rest are profiled.")
    ignore: list[str] = Field([], description="Columns to leave out.")
    describe: list[str] = Field([], description="Columns that are profiled but never fitted.")
    outcome: str | None = Field(None, description="A column summarised per cluster, not fitted.")
    guide: bool = Field(False, description="Whether to look for clusters that differ in `outcome`.")
    row_weight: str | None = Field(None, description="A column of survey or exposure weights.")
    group_by: GroupBy | None = Field(None, description="Rolls lines up into one row for each key.")
    optional: list[str] = Field([], description="Columns that a table may lack when it is scored.")
    columns: dict[str, ColumnOptions] = Field({}, description="Settings by column name.")
    table: TableOptions = Field(TableOptions(), description="How the file is written.")
    features: Features = Field("pretrained", description="For media and text; `raw` is offline.")
    params: dict[str, Any] = Field({}, description="The method's own settings.")
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed gives the same result.")
    device: Device = Field("auto", description="Where to train.")

    def method_params(self) -> Params:
        """`params`, checked against the method's own settings."""
        try:
            return PARAMS[self.method].model_validate(self.params)
        except ValidationError as error:
            raise invalid("invalid_options", error.errors(), prefix="params.") from None

    @property
    def bounds(self) -> tuple[int, int]:
        """The fewest clusters allowed, and the most."""
        return (self.k, self.k) if isinstance(self.k, int) else self.k or (1, MAX_CLUSTERS)

    def named(self) -> dict[str, list[str]]:
        """The columns that each option gives a role."""
        roles: dict[str, Sequence[str | None]] = {
            "use": self.use,
            "ignore": self.ignore,
            "describe": self.describe,
            "outcome": [self.outcome],
            "row_weight": [self.row_weight],
            "group_by.key": [self.group_by.key] if self.group_by else [],
            "group_by.date": [self.group_by.date] if self.group_by else [],
        }
        return {key: [name for name in names if name is not None] for key, names in roles.items()}

    def check_names(self, known: Collection[str]) -> None:
        """Refuse a column that is not among the `known`."""
        for name in chain(*self.named().values(), self.optional, self.columns):
            if name not in known:
                raise PeakmixError(
                    "unknown_column",
                    f"The options name a column {quoted(name)} that the file does not have."
                    + nearest_name(name, known),
                )

    def checked(self) -> Self:
        """Itself, unless some options do not go together."""
        self.method_params()
        if fault := next(self._conflicts(), None):
            raise PeakmixError("invalid_options", fault)
        return self

    def _conflicts(self) -> Iterator[str]:
        if (least := self.bounds[0]) * self.min_share > 1:
            yield (
                f"{least} clusters cannot each hold {self.min_share:.1%} of the rows. "
                f"Lower `k` to {int(1 / self.min_share)}, or `min_share` to under {1 / least:.3g}."
            )
        if self.guide and self.outcome is None:
            yield "`guide` needs an `outcome`. Name the column in which the clusters should differ."
        if self.guide and self.method != "auto":
            yield "`guide` works with the method `auto` only. Leave out `method`, or `guide`."
        named = self.named()
        for one, other in _EXCLUSIVE:
            for name in sorted(set(named[one]) & set(named[other])):
                yield f"Column {quoted(name)} is under `{one}` and `{other}`. Take it out of one."


_EXCLUSIVE = [
    *product(["use"], ["ignore", "describe", "outcome", "row_weight", "group_by.key"]),
    *product(["row_weight"], ["ignore", "describe", "outcome"]),
    *product(["group_by.key", "group_by.date"], ["outcome", "row_weight"]),
    ("group_by.key", "group_by.date"),
    ("group_by.key", "describe"),
]


def unknown_view(view: int | None, known: Iterable[int]) -> PeakmixError:
    """The refusal of a view that the table does not have."""
    message = f"There is no view {view}. This table's views are: {', '.join(map(str, known))}."
    return PeakmixError("unknown_view", message)


def read_options(given: str | bytes | Mapping[str, Any] | None) -> Options:
    """From JSON or a mapping, with each option checked by itself."""
    try:
        if isinstance(given, str | bytes):
            return Options.model_validate_json(given.strip() or "{}")
        return Options.model_validate(dict(given or {}))
    except ValidationError as error:
        raise invalid("invalid_options", error.errors()) from None


def parse_options(given: str | bytes | Mapping[str, Any] | None) -> Options:
    """Also checked together; those of a refit only once they have inherited the rest."""
    options = read_options(given)
    return options if options.start_from else options.checked()


def inherit(given: Options, earlier: Options) -> Options:
    """The options of a refit: the earlier fit's, under those that were given.

    What belonged to the earlier file or machine is not handed on. Nor is an exact `k`, since the
    refit starts from those clusters, and must be free to find that one has come or gone.
    """
    own = given.model_dump(exclude_unset=True)
    base = earlier.model_dump(exclude={"table", "device", "view"})
    base["k"] = None if isinstance(earlier.k, int) else earlier.k
    if own.get("method", earlier.method) != earlier.method:
        base["params"] = {}
    recast = set(chain(*given.named().values()))
    base["use"] = [name for name in earlier.use if name not in recast]
    for key in ("ignore", "describe", "optional"):
        kept = [name for name in base[key] if name not in recast]
        own[key] = list(dict.fromkeys(kept + own.get(key, [])))
    for key in ("columns", "params"):
        own[key] = base[key] | own.get(key, {})
    return parse_options(base | own).checked()


BATCH_KEYS = {"table", "optional"}


def batch_options(given: str | bytes | Mapping[str, Any] | None) -> Options:
    """Check the options of a table that is to be scored."""
    if (options := parse_options(given)).model_fields_set - BATCH_KEYS:
        message = "A batch takes only the options `table` and `optional`; its model fixes the rest."
        raise PeakmixError("invalid_options", message)
    return options
