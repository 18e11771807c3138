"""The commands that need no server: the library, with a progress bar and a summary."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet
from tqdm import tqdm

from peakmix.errors import PeakmixError, listed
from peakmix.fitting.files import LABELS
from peakmix.formats.terms import Terms
from peakmix.loaded import LoadedModel, fit_options, load
from peakmix.model.model import Model
from peakmix.options import Included, Options, SqlDialect, batch_options, read_options
from peakmix.results.clusters import Clusters
from peakmix.results.comparison import Comparison
from peakmix.results.outcomes import Outcome
from peakmix.runtime.context import Context
from peakmix.scoring.batch import open_batch
from peakmix.scoring.joining import with_inputs
from peakmix.scoring.labels import as_csv, with_cluster_names, write_parquet
from peakmix.wording import percent, printable


def fit_file(
    file: Path,
    options: str | None,
    flags: dict[str, Any],
    model: Path | None,
    labels: Path | None,
    include: Included,
) -> None:
    """`flags` override the `options`, which are JSON."""
    given = read_options(options).model_dump(exclude_unset=True) | flags
    model = model or Path(file.name).with_suffix(".peakmix")
    start = [Path(given["start_from"])] if given.get("start_from") else []
    _check_targets([file, *start], model, labels)
    settled, earlier = fit_options(given)
    with TemporaryDirectory(prefix="peakmix-") as folder, _progress_bar() as context:
        from peakmix.fitting.fit import fit

        fitted = fit(file, settled, Path(folder), context, earlier)
        LoadedModel.of(fitted, Path(folder)).save(model)
        if labels:
            blocks = pyarrow.parquet.ParquetFile(Path(folder) / LABELS).iter_batches()
            _write(
                blocks, fitted.model, labels, (file, fitted.options) if include == "all" else None
            )
    _warn(each.message for each in fitted.warnings)
    _say(summary(fitted.clusters), "", f"Saved the model as {model}")


def assign_file(
    model_path: Path, file: Path, options: str | None, labels: Path | None, include: Included
) -> None:
    """The labels go to standard output unless a path is given, and the rest to standard error."""
    _check_targets([model_path, file], labels)
    model, given = load(model_path).stored, batch_options(options)
    with (
        _progress_bar() as context,
        open_batch(model, file, given, context.within(0, 0.5)) as batch,
    ):
        scored = list(batch.labels(context.within(0.5, 1).progress))
    report = batch.report()  # first, so that nothing is written for a table that fails
    _write(scored, model, labels, (file, given) if include == "all" else None)
    _warn(each.message for each in report.warnings)
    drift = report.drift
    _say(
        f"Scored {report.rows - report.refused:,} of {report.rows:,} rows.",
        *(
            f"{share:7.1%}  {c.id}: {c.name}"
            for c, share in zip(model.clusters.clusters, drift.shares, strict=True)
        ),
        f"The data has drifted: {listed(drift.causes)}." if drift.drifted else "No drift.",
        *(f"{c.cluster}: {_outcome(c.then, c.now)}" for c in report.outcomes or ()),
        file=sys.stderr,
    )


def compare_files(old: Path, new: Path, file: Path) -> None:
    """Score the file with both models."""
    with _warnings_shown():
        found = load(new).compare(load(old), file)
    _say(
        *_moves(found),
        *(f"new: {each.id}: {each.name}" for each in found.appeared),
        *(f"gone: {each.id}: {each.name}" for each in found.gone),
    )


def print_sql(model: Path, data: Path | None, dialect: SqlDialect, table: str) -> None:
    """As UTF-8, and with no letter changed, since the query must match the table's cells."""
    with _warnings_shown():
        sys.stdout.buffer.write(load(model).sql(dialect, table, data).encode())


def print_rules(model: Path, data: Path | None, as_json: bool) -> None:
    """Cluster by cluster."""
    with _warnings_shown():
        rules = load(model).rules(data)
    if as_json:
        return print(rules.model_dump_json(indent=1, ensure_ascii=True))
    _say(rules.summary)
    for cluster in rules.clusters:
        _say("", f"{cluster.id} · {cluster.name}")
        for rule in cluster.rules:
            figures = f"coverage {percent(rule.coverage)}, precision {percent(rule.precision)}"
            _say(f"    {rule.order}. {rule.text} ({figures})")


def write_report(model: Path, data: Path | None, target: Path | None) -> None:
    """By default as HTML, under the model's own stem."""
    target = target or Path(model.name).with_suffix(".html")
    _check_targets([model, *filter(None, [data])], target)
    with _warnings_shown():
        load(model).report(target, data)
    _say(f"Saved the report as {target}")


def simplify_file(model: Path, file: Path, target: Path | None) -> None:
    """The file is profiled anew."""
    target = target or Path(f"{model.stem}-simple.peakmix")
    _check_targets([model, file], target)
    (simple := load(model).simplify(file)).save(target)
    _say(summary(simple.clusters), "", f"Saved the model as {target}")


@contextmanager
def _warnings_shown() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        yield
    _warn(each.message for each in caught)


def _moves(found: Comparison) -> list[str]:
    lines = [
        f"{found.kept:.1%} of {found.rows:,} rows keep their cluster's id; {found.moved:,} move."
    ]
    for old, moves in groupby(found.moves, key=lambda move: move.old):
        lines.append(f"{old} -> " + ", ".join(f"{move.new} ({move.share:.1%})" for move in moves))
    return lines


def summary(result: Clusters) -> str:
    """The clusters, for a terminal."""
    lines = [f"{result.summary} {result.details}".strip()]
    for cluster in result.clusters:
        lines += ["", cluster.title, f"    {cluster.summary} {cluster.details}"]
        lines += [f"    {trait.text}" for trait in cluster.traits[:4]]
        lines += [f"    {line}" for line in cluster.outcome_lines]
    lines += ["", result.guide.summary] if result.guide else []
    lines += ["", *_moves(result.comparison)] if result.comparison else []
    lines += [""] * (len(result.views) > 1)
    for view in result.views[1:]:
        lines.append(f"--view {view.id} gives {view.k} clusters by {', '.join(view.columns)}")
    return "\n".join(lines)


def _outcome(then: Outcome, now: Outcome) -> str:
    values: list[str | None] = [*then.watched(then, 3)] if then.rates else [None]
    parts = []
    for value in values if now.count else ():
        before, after = (each.of(value).said(value is not None) for each in (then, now))
        what = "averages" if value is None else f"is {value} for"
        parts.append(f"{then.column} {what} {after} now, against {before} then")
    return "; ".join(parts)


def _check_targets(inputs: list[Path], *targets: Path | None) -> None:
    """Before the work and not after it."""
    for path in inputs:
        path.stat()
    for target in filter(None, targets):
        target.resolve().parent.stat()
        if target.exists() and any(map(target.samefile, inputs)):
            raise PeakmixError(
                "would_overwrite", f"{target} is an input. Choose another name to write to."
            )


def _write(
    blocks: Iterable[pa.RecordBatch],
    model: Model,
    path: Path | None,
    beside: tuple[Path, Options] | None,
) -> None:
    """`beside` is the file whose columns come with the labels, and how it was read."""
    blocks = (with_cluster_names(block, model.cluster_names) for block in blocks)
    parquet = path is not None and path.suffix.lower() == ".parquet"
    if beside:
        terms = Terms(beside[1].table, Context().limits)
        blocks = with_inputs(blocks, model.table, beside[0], terms, typed=parquet)
    if path is None:
        sys.stdout.buffer.writelines(as_csv(blocks))
    elif parquet:
        write_parquet(blocks, path)
    else:
        with path.open("wb") as file:
            file.writelines(as_csv(blocks))


def _warn(messages: Iterable[object]) -> None:
    for message in messages:
        _say(f"warning: {message}", file=sys.stderr)


def _say(*lines: str, file: TextIO | None = None) -> None:
    print(printable("\n".join(lines)), file=file)


@contextmanager
def _progress_bar() -> Iterator[Context]:
    with tqdm(
        total=100, leave=False, disable=None, bar_format="{desc:16} {bar} {percentage:3.0f}%"
    ) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(100 * min(fraction, 1) - bar.n)

        yield Context(progress=show)
