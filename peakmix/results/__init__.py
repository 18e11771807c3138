"""What a fit and an assignment report. These are also the bodies of the HTTP answers."""

from peakmix.results.clusters import Cluster, Clusters
from peakmix.results.table import TableSummary

__all__ = ["Cluster", "Clusters", "TableSummary"]
