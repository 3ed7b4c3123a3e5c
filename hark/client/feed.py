"""The hooks' copy of what can be told. It has several parts, since rules change far less often."""

import time
from typing import Any
from urllib.parse import urlencode

from hark.client.http import Client, Refused
from hark.client.state import Store
from hark.common import files


def fetch(store: Store, client: Client, method: str, route: str, body: object = None) -> Any:
    """Read from the project. If access is denied, nobody may go on being served from the cache."""
    try:
        return client.api(method, f"projects/{store.code}/{route}", body)
    except Refused as refusal:
        if refusal.status in (401, 403, 404):
            if store.read("tags"):
                store.write("denied", {"reason": str(refusal)})
            store.forget_the_record()
        raise


def refresh(store: Store, client: Client) -> None:
    """Fetch the parts whose tags have changed."""
    known_tags = store.read("tags")
    query = urlencode(known_tags | {"others": store.read("others").get("tag", "")})
    parts = fetch(store, client, "GET", f"feed/?{query}")
    repos = {"repos": parts["repos"]}
    if "others" in parts:
        for work in parts["others"]:
            work["paths"] = {path: int(time.time()) - age for path, age in work["paths"].items()}
        store.write("others", {"tag": parts["others_tag"], "items": parts["others"], **repos})
    if parts["tags"] == known_tags:
        return
    erased = {"position": parts["erased"], "memory": parts.get("erased_from_memory", 0)}
    if erased != dict.fromkeys(erased, 0) | store.read("erased"):
        store.forget_briefs()  # first, so that nothing erased is left if this gets no further
        store.write("erased", erased)
    files.remove(store.path("denied.json"))
    if "reports" in parts:
        store.write("reports", {"items": parts["reports"], **repos})
    if rules := parts.get("rules"):
        store.write("rules", rules | repos)
        # The hooks before each edit and command read only these small parts of it.
        items = [{key: item[key] for key in item if key != "terms"} for item in rules["items"]]
        store.write("checks", {"items": [item for item in items if "checks" in item], **repos})
        scoped = [item for item in items if "paths" in item and "checks" not in item]
        store.write("scoped", {"items": scoped, **repos})
    store.write("tags", parts["tags"])
