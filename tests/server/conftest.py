import resource

import pytest
from server.harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    # The overload test holds a thousand connections.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2_048), hard))
    db = tmp_path_factory.mktemp("served") / "crashes.db"
    with Server(db, ticket_url="https://tracker.invalid/{ticket}") as running:
        yield running


@pytest.fixture
def project(server):
    return server.new_project()
