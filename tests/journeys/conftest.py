import pytest

from tests.journeys.harness import OWNER, Instance


@pytest.fixture
def hark(tmp_path):
    hark = Instance(tmp_path, **OWNER)
    with hark.serving(), hark.signed_in() as hark.http:
        hark.token = hark.http.post(
            "/api/v1/tokens/", json={"name": "Codex", "scopes": ["write"]}
        ).json()["token"]
        yield hark
