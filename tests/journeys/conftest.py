import shutil

import pytest

from tests.journeys.harness import OWNER, Instance, new_token


@pytest.fixture(scope="session")
def first_start(tmp_path_factory):
    """A data folder to copy, since making a database takes longer than most journeys do."""
    hark = Instance(tmp_path_factory.mktemp("first"), **OWNER)
    with hark.serving():
        pass
    return hark.data


@pytest.fixture
def hark(tmp_path, first_start):
    hark = Instance(tmp_path, **OWNER)
    shutil.copytree(first_start, hark.data)
    with hark.serving(), hark.signed_in() as hark.http:
        hark.token = new_token(hark.http, "Codex")
        yield hark


@pytest.fixture
def project(hark):
    hark.http.post("/api/v1/projects/", json={"name": "Billing"})
    return f"{hark.url}/projects/V-001/"
