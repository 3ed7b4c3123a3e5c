"""What each release stored still opens whole."""

import json
import os
from contextlib import nullcontext

import pytest

from hark.server.projects.models import Project
from tests.cast import ok
from tests.journeys.harness import Instance, new_database
from tests.releases.keep import KEPT, LASTING, records

RELEASES = sorted(file.parent for file in KEPT.glob("*/backup.zip"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def kept(release, name):
    return json.loads((release / name).read_text())


@each_release
@pytest.mark.slow
def test_its_database_opens_whole(release, tmp_path):
    server = os.environ.get("DATABASE_URL")
    with new_database(server) if server else nullcontext("") as url:
        hark = Instance(tmp_path, DATABASE_URL=url)
        hark.run("restore", release / "backup.zip", check=True)
        with hark.serving(), hark.signed_in() as owner:
            assert kept(release, "records.json").items() <= records(owner).items()
        hark.run("verify", check=True)


@each_release
def test_its_archive_opens_whole(release, owner):
    owner.restore((release / "archive.jsonl").read_bytes())
    address = f"projects/{Project.objects.last().code}/records/?status=all&limit=200"
    restored = ok(owner.api("get", address))["results"]
    found = {each["ref"]: {name: each.get(name) for name in LASTING} for each in restored}
    assert found == kept(release, "records.json")
