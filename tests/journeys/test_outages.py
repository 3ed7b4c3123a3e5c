"""What Hark stands on fails under load, and comes back. Hark is not restarted."""

import subprocess
from contextlib import suppress

import pytest

from tests.journeys.harness import OWNER, Instance, eventually, free_port, postgres, redis
from tests.journeys.load import PROJECT, Load


def writes_go_on(load):
    before = len(load.acknowledged)
    eventually(lambda: len(load.acknowledged) > before + 20)


def decision_is_exported(owner, checkout, title="Store cents"):
    owner.put(f"{PROJECT}repo/", json={"location": str(checkout.path)})
    owner.post(f"{PROJECT}records/", json={"kind": "decision", "title": title})
    file = checkout.path / ".hark/DECISIONS.md"
    return eventually(lambda: file.exists() and title in file.read_text(), 120)


@pytest.mark.services
def test_postgresql_and_redis_restart(tmp_path, checkout):
    database_port = free_port()
    redis_port = free_port()
    hark = Instance(
        tmp_path,
        **OWNER,
        HARK_RATE_LIMIT="100000",
        DATABASE_URL=f"postgresql://hark@127.0.0.1:{database_port}/postgres",
        REDIS_URL=f"redis://127.0.0.1:{redis_port}",
    )
    with (
        postgres(database_port) as pg_ctl,
        hark.serving(),
        hark.running("worker"),
        hark.signed_in() as owner,
    ):
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        with Load(hark, owner, agents=3).running() as load:
            with redis(redis_port, tmp_path):
                assert decision_is_exported(owner, checkout, "Round half up")
                writes_go_on(load)
            writes_go_on(load)
            assert load.errors == []
            pg_ctl("stop")
            page = owner.get("/projects/V-001/")
            pg_ctl("start")
            with redis(redis_port, tmp_path):
                writes_go_on(load)
                load.ending.set()
                assert decision_is_exported(owner, checkout)
        assert (page.status_code, "database does not answer" in page.text) == (503, True)
        assert {"database does not answer" in error for error in load.errors} == {True}, load.errors
        assert load.lost_or_doubled() == []
        assert hark.run("verify").returncode == 0


@pytest.mark.disk
def test_the_disk_fills_up(tmp_path, checkout):
    hark = Instance(tmp_path, **OWNER, HARK_RATE_LIMIT="0")
    hark.data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", hark.data], check=True)
    with hark.serving(), hark.signed_in() as owner:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        with Load(hark, owner, agents=3).running() as load:
            writes_go_on(load)
            with suppress(OSError):
                (hark.data / "ballast").write_bytes(bytes(2**25))
            try:
                eventually(lambda: len(load.errors) > 30)
            finally:
                (hark.data / "ballast").unlink()
            writes_go_on(load)
        assert {"disk is full" in error for error in load.errors} == {True}, set(load.errors)
        assert load.lost_or_doubled() == []
        assert decision_is_exported(owner, checkout)
    assert hark.run("verify").returncode == 0
