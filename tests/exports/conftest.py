from functools import partial

import pytest

from tests.support.engines import ENGINES, run_query


@pytest.fixture(scope="session")
def database(postgres):
    return postgres.new_database()


@pytest.fixture(params=ENGINES)
def run(request):
    """Runs a model's query on a frame, in each of the engines."""
    url = request.getfixturevalue("database") if request.param == "postgres" else None
    query = partial(run_query, request.param, postgres=url)
    return lambda model, frame, table="people": query(model.sql(request.param, table), frame, table)
