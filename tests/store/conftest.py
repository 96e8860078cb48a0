import pytest

from samecrash import Store


@pytest.fixture
def store(location):
    with Store(location) as opened:
        yield opened
        assert opened.check() == []
