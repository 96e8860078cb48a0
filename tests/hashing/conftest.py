import pytest
from hashing_samples import crashes

from samecrash import DeepLSH


@pytest.fixture(scope="session")
def known():
    return crashes(400, seed=1)


@pytest.fixture(scope="session")
def queries():
    """Of the same program as `known`, but each with frames that it never had."""
    return crashes(60, seed=2)


@pytest.fixture(scope="session")
def trained(known):
    return DeepLSH("pdm").fit(known)
