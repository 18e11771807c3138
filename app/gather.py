"""Score small calls that arrive together as one, since a model's cost is mostly per call."""

import asyncio
from typing import Any

from peakmix.scoring.assign import Answer, Assigner

_Waiting = list[tuple[list[Any], asyncio.Future[list[Answer]]]]


class Gatherer:
    """Nothing waits for company: the calls are those that one turn of the event loop has read."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[Assigner, bool], _Waiting] = {}

    def assign(
        self, assigner: Assigner, records: list[Any], explain: bool
    ) -> asyncio.Future[list[Answer]]:
        """The answers come at the end of this turn of the loop."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush)
        future = loop.create_future()
        self._waiting.setdefault((assigner, explain), []).append((records, future))
        return future

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for (assigner, explain), calls in waiting.items():
            _settle(assigner, explain, [call for call in calls if not call[1].done()])


def _settle(assigner: Assigner, explain: bool, calls: _Waiting) -> None:
    try:
        answers = assigner([record for records, _ in calls for record in records], explain)
    except Exception as error:
        if len(calls) == 1:
            return calls[0][1].set_exception(error)
        for call in calls:  # one caller's fault is not the others'
            _settle(assigner, explain, [call])
        return
    start = 0
    for records, future in calls:
        future.set_result(answers[start : (start := start + len(records))])
