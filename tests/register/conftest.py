from contextlib import closing

import pytest

from tests.support.desk import Desk
from tests.support.pipeline import Pipeline, rows_of


@pytest.fixture
def desk_with(tmp_path):
    desks = []

    def make(policy=None):
        desks.append(Desk(tmp_path / f"{len(desks)}.sqlite", policy))
        return desks[-1]

    yield make
    for desk in desks:
        desk.store.close()


@pytest.fixture
def desk(desk_with):
    return desk_with()


@pytest.fixture
def pipeline(tmp_path):
    """Whatever a test sends through it, the journal alone must give the same books."""
    pipeline = Pipeline(tmp_path / "live.sqlite")
    with closing(pipeline.store):
        yield pipeline
        with closing(pipeline.rebuilt(tmp_path / "rebuilt.sqlite")) as rebuilt:
            assert rows_of(rebuilt) == rows_of(pipeline.store)
