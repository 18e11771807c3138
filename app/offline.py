"""`peakmix fit` and `peakmix assign`: the library, with a progress bar and a summary."""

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
from peakmix.loaded import LoadedModel, fit_options, load
from peakmix.options import batch_options, read_options
from peakmix.results.clusters import Clusters, Comparison, Outcome
from peakmix.runtime.context import Context
from peakmix.scoring.batch import open_batch
from peakmix.scoring.labels import as_csv, with_cluster_names, write_parquet


def fit_file(
    file: Path, options: str | None, flags: dict[str, Any], model: Path | None, labels: Path | None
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
        LoadedModel(fitted.model).save(model)
        if labels:
            blocks = pyarrow.parquet.ParquetFile(Path(folder) / LABELS).iter_batches()
            _write(blocks, fitted.model.cluster_names, labels)
    _warn(each.message for each in fitted.warnings)
    _say(summary(fitted.clusters), "", f"Saved the model as {model}")


def assign_file(model_path: Path, file: Path, options: str | None, labels: Path | None) -> None:
    """The labels go to standard output unless a path is given, and the rest to standard error."""
    _check_targets([model_path, file], labels)
    model, given = load(model_path).stored, batch_options(options)
    with (
        _progress_bar() as context,
        open_batch(model, file, given, context.within(0, 0.5)) as batch,
    ):
        scored = list(batch.labels(context.within(0.5, 1).progress))
    report = batch.report()  # first, so that nothing is written for a table that fails
    _write(scored, model.cluster_names, labels)
    _warn(each.message for each in report.warnings)
    drift = report.drift
    _say(
        f"Scored {report.rows - report.refused:,} of {report.rows:,} rows.",
        *(
            f"{share:7.1%}  {c.id}: {c.name}"
            for c, share in zip(model.clusters.clusters, drift.shares, strict=True)
        ),
        f"The data has drifted: {listed(drift.causes)}." if drift.drifted else "No drift.",
        *(
            f"{c.cluster}: then {_outcome(c.then)}; now {_outcome(c.now)}"
            for c in report.outcomes or ()
        ),
        file=sys.stderr,
    )


def compare_files(old: Path, new: Path, file: Path) -> None:
    """Score the file with both models."""
    with warnings.catch_warnings(record=True) as caught:
        found = load(new).compare(load(old), file)
    _warn(each.message for each in caught)
    _say(
        *_moves(found),
        *(f"new: {each.id}: {each.name}" for each in found.appeared),
        *(f"gone: {each.id}: {each.name}" for each in found.gone),
    )


def _moves(found: Comparison) -> list[str]:
    lines = [f"{found.kept:.1%} of {found.rows:,} rows keep their cluster's id."]
    for old, moves in groupby(found.moves, key=lambda move: move.old):
        lines.append(f"{old} -> " + ", ".join(f"{move.new} ({move.share:.1%})" for move in moves))
    return lines


def summary(result: Clusters) -> str:
    """The clusters, for a terminal."""
    rows = sum(cluster.size for cluster in result.clusters)
    lines = [
        f"{result.k} cluster{'s' * (result.k > 1)} in {rows:,} rows; structure: "
        f"{result.quality.verdict}"
    ]
    for cluster in result.clusters:
        lines += ["", f"{cluster.id}: {cluster.name} ({cluster.size:,} rows, {cluster.share:.0%})"]
        lines += [f"    {trait.text}" for trait in cluster.traits[:4]]
        lines += [f"    {_outcome(cluster.outcome)}"] if cluster.outcome else []
    if (lift := result.guide) and lift.auc is not None:
        lines += ["", f"AUC {lift.auc:.3f} ({lift.low:.3f} to {lift.high:.3f}) on held-out rows"]
    lines += ["", *_moves(result.comparison)] if result.comparison else []
    lines += [""] * (len(result.views) > 1)
    for view in result.views[1:]:
        lines.append(f"--view {view.id} gives {view.k} clusters by {', '.join(view.columns)}")
    return "\n".join(lines)


def _outcome(outcome: Outcome) -> str:
    if outcome.rates:
        return f"{outcome.column}: " + ", ".join(
            f"{name} {rate.value or 0:.1%}" for name, rate in list(outcome.rates.items())[:5]
        )
    return (
        f"{outcome.column}: mean {outcome.mean.value:.4g}" if outcome.mean and outcome.count else ""
    )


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


def _write(blocks: Iterable[pa.RecordBatch], names: dict[int, str], path: Path | None) -> None:
    blocks = (with_cluster_names(block, names) for block in blocks)
    if path is None:
        sys.stdout.buffer.writelines(as_csv(blocks))
    elif path.suffix.lower() == ".parquet":
        write_parquet(blocks, path)
    else:
        with path.open("wb") as file:
            file.writelines(as_csv(blocks))


def _warn(messages: Iterable[object]) -> None:
    for message in messages:
        _say(f"warning: {message}", file=sys.stderr)


def _say(*lines: str, file: TextIO | None = None) -> None:
    """A cell may hold escape codes, which a terminal would obey."""
    print("".join(c if c.isprintable() or c == "\n" else "?" for c in "\n".join(lines)), file=file)


@contextmanager
def _progress_bar() -> Iterator[Context]:
    with tqdm(
        total=100, leave=False, disable=None, bar_format="{desc:16} {bar} {percentage:3.0f}%"
    ) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(100 * min(fraction, 1) - bar.n)

        yield Context(progress=show)
