import pytest

from hark.server.core import shared_cache
from hark.server.core.cache import SharedOrLocalCache


@pytest.mark.parametrize("is_working", [True, False])
def test_a_shared_file_serves_as_a_cache_and_memory_does_if_it_fails(tmp_path, is_working):
    path = tmp_path / "cache.sqlite3"
    if is_working:
        shared_cache.create(path)
    cache = SharedOrLocalCache(str(path), {})
    cache.local.clear()

    assert cache.add("calls", 1, timeout=60)
    assert not cache.add("calls", 5)
    assert cache.incr("calls") == 2
    assert ("calls" in cache.local) != is_working
    cache.set("state", {"step": 1})
    assert cache.get_many(["state", "none"]) == {"state": {"step": 1}}
    assert cache.delete("state")
    cache.clear()
    assert cache.get("calls", default=0) == 0
