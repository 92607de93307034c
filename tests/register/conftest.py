import pytest

from tests.support.desk import Desk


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
