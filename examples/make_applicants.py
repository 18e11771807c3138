"""Write `applicants.csv`: 1,200 synthetic credit applicants. No row describes a real person."""

import csv
from pathlib import Path

import numpy as np

# The share, the usual value of each column from age to purpose, and the default rate.
SEGMENTS = [
    (0.34, 46, 72_000, 14, 0.22, 0.2, "own", "salaried", "home improvement", 0.03),
    (0.28, 25, 27_000, 2, 0.18, 0.5, "rent", "part-time", "education", 0.11),
    (0.22, 39, 38_000, 6, 0.58, 4.0, "rent", "salaried", "debt consolidation", 0.31),
    (0.16, 69, 31_000, 0.3, 0.08, 0.1, "own", "retired", "car", 0.04),
]
LEVELS = {
    "housing": ["own", "rent", "with family"],
    "employment": ["salaried", "part-time", "self-employed", "retired"],
    "purpose": ["home improvement", "education", "debt consolidation", "car"],
}


def applicants(count, seed=0):
    random = np.random.default_rng(seed)
    for number in range(1, count + 1):
        segment = SEGMENTS[random.choice(len(SEGMENTS), p=[each[0] for each in SEGMENTS])]
        _, age, income, years, debt, late, *usual, risk = segment
        categories = {
            name: value if random.random() < 0.85 else str(random.choice(levels))
            for (name, levels), value in zip(LEVELS.items(), usual, strict=True)
        }
        yield {
            "applicant_id": f"A{number:05}",
            "age": max(18, round(random.normal(age, age / 9))),
            "income": ""
            if random.random() < 0.03
            else round(income * random.lognormal(0, 0.2) / 100) * 100,
            "years_employed": round(years * random.lognormal(0, 0.35), 1),
            "debt_ratio": round(max(0.0, random.normal(debt, 0.06)), 2),
            "late_payments": random.poisson(late),
            **categories,
            "region": str(random.choice(["north", "south", "east", "west"])),
            "defaulted": "yes" if random.random() < risk else "no",
        }


if __name__ == "__main__":
    rows = list(applicants(1200))
    with Path(__file__).with_name("applicants.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
