import pytest

from tests.support.office import Office


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)
