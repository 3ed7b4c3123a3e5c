import os
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest


@pytest.fixture
def database_url():
    server, name = os.environ["DATABASE_URL"], f"hark_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
