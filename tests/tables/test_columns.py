"""The column classes, and that the rest of the code leaves types to them."""

import re
from typing import get_args

import numpy as np
import pytest
from scipy.stats import skew

from peakmix.columns.numeric import Numeric
from peakmix.columns.registry import TYPES
from peakmix.encoders.scaling import fit_scaler
from peakmix.formats.dates import parse_datetime, spell_datetime
from peakmix.options import ColumnType
from tests.support.data import ROOT


def test_nothing_outside_the_columns_asks_for_a_type():
    names = "|".join(get_args(ColumnType))
    classes = "|".join(each.__name__ for each in TYPES.values())
    asks = re.compile(rf'\.type (==|!=|in|not in) \(?"({names})"|isinstance\(\w+, ({classes})\b')
    sources = [path for top in ("peakmix", "app", "worker") for path in (ROOT / top).rglob("*.py")]
    outside = [path for path in sources if ROOT / "peakmix" / "columns" not in path.parents]
    assert len(outside) > 100
    assert [path.name for path in outside if asks.search(path.read_text())] == []


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("99:99", None),
        ("2020.15", None),
        ("12.30", None),
        ("25:00", None),
        ("31/02/2020", None),
        ("04/25/2020", None),
        ("may", None),
        ("2020-04-03", "2020-04-03"),
        ("3/4/68", "2068-04-03"),
        ("3/4/69", "1969-04-03"),
        ("Fri, 3rd Sept. 2021, 6:05 p.m. UTC", "2021-09-03T18:05:00"),
        ("03APR2020", "2020-04-03"),
        ("2020-04-03 24:00", "2020-04-04"),
        ("3.4.2020 12.30.15", "2020-04-03T12:30:15"),
    ],
)
def test_dates_with_the_day_first(cell, expected):
    seconds = parse_datetime(cell, day_first=True)
    assert (seconds and spell_datetime(seconds)) == expected


def test_a_skewed_number_enters_the_network_nearly_symmetric():
    amounts = np.random.default_rng(0).lognormal(0, 1, (2000, 1))
    column = Numeric(name="spent", type="numeric", reason="", missing=0, decimal=".")
    slots = fit_scaler(amounts, [column], "standard")(amounts)[:, 0]
    assert abs(skew(slots)) < 0.25 * skew(amounts[:, 0])
    assert (slots.mean(), slots.std()) == pytest.approx((0, 1), abs=0.01)
