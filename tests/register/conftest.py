"""Each test runs on both stores."""

from contextlib import ExitStack, closing

import pytest

from crossfoot.books.sqlite import SqliteStore
from tests.support.desk import Desk
from tests.support.pipeline import Pipeline, rows_of


@pytest.fixture(params=["sqlite", "postgres"])
def new_store(request, tmp_path):
    postgres = request.getfixturevalue("postgres") if request.param == "postgres" else None
    with ExitStack() as stack:
        paths = (tmp_path / f"{number}.sqlite" for number in range(100))
        yield lambda: stack.enter_context(postgres.store(reuse=True) if postgres else closing(SqliteStore(next(paths))))


@pytest.fixture
def desk_with(new_store):
    return lambda policy=None: Desk(new_store(), policy)


@pytest.fixture
def desk(desk_with):
    return desk_with()


@pytest.fixture
def pipeline(new_store):
    """Whatever a test sends through it, the journal alone must give the same books."""
    pipeline = Pipeline(new_store())
    yield pipeline
    assert rows_of(pipeline.rebuilt(new_store())) == rows_of(pipeline.store)
