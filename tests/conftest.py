import gc
import os

import hypothesis
import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.core.cache import cache
from django.db import connection
from django.db.backends.postgresql.operations import DatabaseOperations
from django.db.models.signals import post_migrate
from starlette.testclient import TestClient

from hark.asgi import create_app
from hark.server.core.ledger import triggers
from hark.server.core.ledger.verify import verify_chain
from hark.server.projects.models import Project
from tests.cast import Team
from tests.company import company_proxy
from tests.forge import running_forge
from tests.journeys.harness import new_database
from tests.machine import Machine, live_server
from tests.receiver import running_receiver
from tests.repo import Repo

hypothesis.settings.register_profile("hark", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("hark")
gc.set_threshold(50_000)  # at the default, collecting is a large part of the suite's time


# After each test Django would fill two tables that Hark never reads.
post_migrate.disconnect(create_contenttypes)
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
# And it would truncate every table, which takes PostgreSQL longer than most tests do.
DatabaseOperations.sql_flush = lambda self, style, tables, **options: [
    f"DELETE FROM {self.quote_name(table)}" for table in tables
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    sampled = set()
    for item in items:
        if item.get_closest_marker("many_cases") and not item.get_closest_marker("exhaustive"):
            if item.function in sampled:
                item.add_marker("slow")
            sampled.add(item.function)


@pytest.fixture
def database(transactional_db):
    """A real database. Emptying it afterwards needs the ledger's triggers out of the way."""
    triggers.install(connection)
    cache.clear()
    yield
    triggers.remove(connection)


@pytest.fixture
def database_url():
    """An empty PostgreSQL database, for a real `hark serve`."""
    with new_database(os.environ["DATABASE_URL"]) as url:
        yield url


@pytest.fixture(scope="session")
def http():
    with TestClient(create_app()) as client:
        yield client


@pytest.fixture
def team(database, http):
    return Team(http)


@pytest.fixture
def owner(team):
    """The administrator, signed in, with a project. Whatever a test does, its ledger must hold."""
    yield team.owner
    for project in Project.objects.all():
        assert verify_chain(project.chain_id, with_rows=project.is_reachable).problems == []


@pytest.fixture
def agent(owner):
    return owner.agent()


@pytest.fixture
def checkout(tmp_path):
    return Repo(tmp_path / "a répo")


@pytest.fixture
def repo(owner, checkout):
    """A checkout that is linked to the project, with exports on."""
    owner.link(checkout)
    return checkout


@pytest.fixture
def server(owner):
    """Hark on a real port, for the programs that run on a developer's machine."""
    with live_server() as running:
        yield running


@pytest.fixture
def machine(team, server, checkout, tmp_path):
    """A developer's machine: signed in, and at work in a checkout of the project."""
    machine = Machine(tmp_path / "a hôme", checkout.path)
    machine.sign_in(server.url, team.owner.agent(name="Laptop").token)
    machine.join(team.code)
    yield machine
    machine.stop_sync_processes()


@pytest.fixture
def forge(checkout, tmp_path):
    """A forge that holds the checkout's main branch."""
    with running_forge(tmp_path / "forge") as forge:
        checkout.git("remote", "add", "origin", forge.bare)
        checkout.git("push", "origin", "main")
        yield forge


@pytest.fixture
def receiver():
    with running_receiver() as server:
        yield server


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    """This process is behind a company's proxy, and trusts its authority."""
    with company_proxy(tmp_path) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(proxy.authority.file))
        yield proxy
