import pytest
from server.harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    db = tmp_path_factory.mktemp("served") / "crashes.db"
    with Server(db, ticket_url="https://tracker.invalid/{ticket}") as running:
        yield running


@pytest.fixture
def project(server):
    return server.new_project()
