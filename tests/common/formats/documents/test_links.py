import pytest

from hark.common.formats.documents.links import successors
from hark.common.formats.documents.parsed import ParsedRecord

OLD = "adr/0001-cron.md"
NEW = "adr/0005-job-queue.md"


def decision(path, source_status="accepted", **links):
    fields = {"form": "decision", "kind": "decision", "original": "", "title": ""}
    return ParsedRecord(path=path, source_status=source_status, **fields, **links)


@pytest.mark.parametrize(
    "reference",
    [
        "[Queue](0005-job-queue.md)",
        "[Queue](../adr/0005-job%2Dqueue.md#status) in 2024",
        "[Queue](https://forge.example/app/blob/main/adr/0005-job-queue.md)",
        "0005-job-queue.md",
        "job-queue",
        "ADR-0005",
        "[ADR 5](moved.md)",
        "5",
        ":doc:`0005-job-queue`",
        ":ref:`Queue <adr-0005>`",
        "xref:0005-job-queue.adoc[Queue]",
        "<<0005-job-queue.adoc#,Queue>>",
    ],
)
def test_a_successor_is_found_however_it_is_named(reference):
    found = [decision(OLD, superseded_by=reference), decision(NEW), decision("web/0005-css.md")]
    assert successors(found) == {OLD: NEW}


@pytest.mark.parametrize("reference", ["ADR-9", "ADR-1", "ADR-2", "[Bus](0005-bus.md)", "a plan"])
def test_an_unknown_or_ambiguous_successor_is_left_out(reference):
    others = [decision(path) for path in (NEW, "a/0002-x.md", "b/0002-y.md")]
    assert successors([decision(OLD, superseded_by=reference), *others]) == {}


@pytest.mark.parametrize(
    ("status", "claim", "expected"),
    [
        ("accepted", "ADR-1", {OLD: NEW}),
        ("deprecated", "ADR-1", {OLD: NEW}),
        ("proposed", "ADR-1", {}),
        ("unknown", "ADR-1", {}),
        ("accepted", "ADR-1 (in part)", {}),
    ],
)
def test_only_a_whole_claim_by_a_decision_once_in_force_counts(status, claim, expected):
    assert successors([decision(OLD), decision(NEW, status, supersedes=[claim])]) == expected


def test_a_long_chain_is_kept_and_a_cycle_is_not():
    def chain(last):
        names = [*range(2, 2001), last]
        return [decision(f"{at}-a.md", superseded_by=f"ADR-{to}") for at, to in enumerate(names, 1)]

    assert len(successors(chain(last=9999))) == 1999
    assert successors(chain(last=2)) == {"1-a.md": "2-a.md"}
