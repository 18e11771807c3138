"""The default method, as a fit sees it."""

from peakmix.encoders.remote import RemoteGroups
from peakmix.methods.auto import cutting, guided, remote, survey
from peakmix.methods.base import Cut, Method, Sample
from peakmix.methods.survey import Survey
from peakmix.options import AutoParams
from peakmix.runtime.arrays import Indexes, Values
from peakmix.tables.sample import Ranked


class Auto(Method[AutoParams]):
    """Many candidate groupings, and a choice among them."""

    def find_remote(self, ranked: Ranked, sample: Values) -> tuple[RemoteGroups | None, Indexes]:
        """By a scan of far more rows than the sample has."""
        return remote.find_remote(ranked, sample)

    def survey(self, sample: Sample) -> Survey:
        """Up to three views, and the first at each k."""
        if sample.guide:
            return guided.survey(sample, sample.guide, self.params.steps)
        return survey.survey(sample, self.params)

    def cut(self, found: Survey, sample: Sample, k: int | None, view: int) -> Cut:
        """A cluster gets as many centres as its shape needs."""
        return cutting.cut(found, sample, k, view)
