import os

import pytest

from tests.journeys.harness import new_database


@pytest.fixture
def database_url():
    with new_database(os.environ["DATABASE_URL"]) as url:
        yield url
