"""`hark pull`."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import click

from hark.client.cli import repo_info
from hark.client.cli.importing import encoded_file
from hark.client.cli.shared import Exit, connect, json_option, require_checkout, show
from hark.common.errors import Unwritable
from hark.common.formats import ownership
from hark.common.formats.importable import for_import
from hark.common.formats.ownership import Owner, Stamp
from hark.common.formats.working_tree import WorkingTree
from hark.common.text import exported

MAX_STAMPS = 20  # in one request. A project's rule files all have the same
_CHOICE = (
    "To propose what those files say, run `hark pull --import`. To write over them, keeping a copy "
    "in .hark/, run `hark pull --replace`."
)


@click.command()
@click.option("--replace", is_flag=True, help="Overwrite others' files and uncommitted edits.")
@click.option("--import", "is_import", is_flag=True, help="Propose what such files say.")
@json_option
def pull(replace: bool, is_import: bool, as_json: bool) -> None:
    """Write the exported files into this checkout."""
    checkout = require_checkout()
    tree = repo_info.working_tree(Path(checkout.root))
    client = connect()
    stamps = _stamps(tree)
    listed = [f"{position}:{event_hash}" for position, event_hash in stamps]
    query = urlencode({"stamp": listed, "checkout": client.checkout or []}, doseq=True)
    reply = client.api("GET", f"projects/{checkout.code}/files/?{query}")
    texts = reply["files"]
    unknown = reply.get("unknown_stamps", [])
    owner = Owner(checkout.code, lambda stamp: stamp in stamps and stamp[1] not in unknown)
    outcomes = {}
    foreign = {}
    # Whatever the server names, nothing but Hark's own files is written.
    others = [name for name in texts if name == exported.REPO or exported.is_rule_file(name)]
    for name in [*exported.FILES, *others, *tree.left_over(texts, owner)]:
        try:
            if owner.why_foreign(name, old := tree.read(name)):
                foreign[name] = old
            has_changed = tree.write(name, texts.get(name, ""), owner._replace(may_replace=replace))
            if name in texts:
                outcomes[name] = "written" if has_changed else "unchanged"
            elif has_changed:
                outcomes[name] = "removed"
        except Unwritable as problem:
            outcomes[name] = f"not written: {problem}"
    lines = [
        f"{name}: {outcome}"
        for name, outcome in outcomes.items()
        if not (outcome == "unchanged" and exported.is_rule_file(name))  # there may be hundreds
    ]
    result: dict[str, object] = {"files": outcomes}
    if foreign and is_import:
        files = [encoded_file(*for_import(name, text)) for name, text in foreign.items()]
        body = {"files": files, "checkout": client.checkout}
        result["import_url"] = client.api("POST", f"projects/{checkout.code}/imports/", body)["url"]
        lines.append(f"What they said awaits review: {result['import_url']}")
    if foreign:
        lines.append("Their earlier text is in .hark/*.replaced." if replace else _CHOICE)
    show(result, "\n".join(lines), as_json=as_json)
    if any(outcome.startswith("not written") for outcome in outcomes.values()):
        raise SystemExit(Exit.REFUSED)


def _stamps(tree: WorkingTree) -> list[Stamp]:
    """Return the exported files' stamps. Only the server can say if they are from its ledger."""
    stamps = []
    for name in exported.FILES:
        with suppress(Unwritable):  # writing will name the cause
            stamps.append(ownership.stamp_of(name, tree.read(name)))
    stamps += [ownership.stamp_of(name, content) for name, content in tree.rule_files().items()]
    return list(dict.fromkeys(filter(None, stamps)))[:MAX_STAMPS]
