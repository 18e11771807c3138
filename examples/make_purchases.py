"""Write a synthetic shop's purchases: the twelve months to March 2026, and those to June."""

import csv
from pathlib import Path

import numpy as np

# The share, purchases in a year, the usual amount, the share made online, and the last day active.
HABITS = [
    (0.30, 14, 28, 0.9, "2026-06-30"),
    (0.25, 9, 45, 0.1, "2026-06-30"),
    (0.15, 4, 260, 0.5, "2026-06-30"),
    (0.30, 6, 30, 0.5, "2025-10-31"),
]
YEARS = {"march": ("2025-04-01", "2026-03-31"), "june": ("2025-07-01", "2026-06-30")}


def purchases(customers, seed=0):
    random, start = np.random.default_rng(seed), np.datetime64("2025-04-01")
    for number in range(1, customers + 1):
        _, rate, amount, online, last = HABITS[random.choice(4, p=[each[0] for each in HABITS])]
        days = (np.datetime64(last) - start).astype(int) + 1
        for day in start + random.integers(days, size=1 + random.poisson(rate * days / 365)):
            channel = "web" if random.random() < online else "shop"
            yield str(day), f"C{number:04}", f"{amount * random.lognormal(0, 0.3):.2f}", channel


if __name__ == "__main__":
    lines = sorted(purchases(500))
    for name, (first, last) in YEARS.items():
        with Path(__file__).with_name(f"purchases-{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["day", "customer", "amount", "channel"])
            writer.writerows(line for line in lines if first <= line[0] <= last)
