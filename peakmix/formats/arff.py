"""Weka's ARFF."""

from dataclasses import replace
from pathlib import Path

from peakmix.errors import PeakmixError, quoted
from peakmix.formats.encoding import find_encoding, open_text
from peakmix.formats.frames import read_frame
from peakmix.formats.source import Source
from peakmix.formats.terms import Terms


def read_arff(path: Path, terms: Terms) -> Source:
    """Whole, as SciPy reads it: numbers, dates and levels in ASCII, and no sparse rows."""
    from scipy.io import arff

    terms.limits.check_whole(path.stat().st_size, "An ARFF file", "CSV")
    with open_text(path, find_encoding(path, terms)) as file:
        try:
            rows, about = arff.loadarff(file)
        except (
            arff.ArffError,
            NotImplementedError,
            ValueError,
            IndexError,
            StopIteration,
        ) as error:
            message = f"This ARFF file cannot be read ({quoted(error)}). Save it as CSV."
            raise PeakmixError("unreadable_file", message) from None
    columns = {name.strip("'\""): rows[name] for name in about.names()}
    return replace(read_frame(columns, terms), format="arff")
