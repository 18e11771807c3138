"""Rules, in the user's units."""

from typing import Literal

from pydantic import BaseModel, Field

from peakmix.wording import Value


class Condition(BaseModel):
    """What one column must hold."""

    column: str = Field(description="The column's name.")
    operator: Literal["<=", ">", "in", "not in"] = Field(description="For a value that is known.")
    value: Value | list[Value] = Field(description="A threshold, or a list for `in` and `not in`.")
    or_missing: bool = Field(description="Whether a missing value meets it.")
    text: str = Field(description="The condition as a phrase.")


class Rule(BaseModel):
    """Conditions that together mark a cluster."""

    order: int = Field(description="From 1. A row that meets several rules goes by the first.")
    text: str = Field(description="The rule as a phrase.")
    conditions: list[Condition] = Field(description="A row must meet them all.")
    coverage: float = Field(description="The share of the cluster's rows that meet the rule.")
    precision: float = Field(description="The share of the rows that meet it, in the cluster.")


class ClusterRules(BaseModel):
    """The rules of one cluster."""

    id: int = Field(description="The cluster's id.")
    name: str = Field(description="Its name.")
    rules: list[Rule] = Field(description="Up to three, the widest first.")


class Rules(BaseModel):
    """A few short conditions for each cluster."""

    fidelity: float = Field(description="The share of rows that the rules label as the model does.")
    rows: int = Field(description="How many were counted; a sample, of a large table.")
    otherwise: int = Field(description="The id of the cluster for a row that meets no rule.")
    summary: str = Field(description="How to read the rules, and how good they are, in words.")
    clusters: list[ClusterRules] = Field(description="In the order of their ids.")
