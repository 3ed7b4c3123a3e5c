import codecs
import datetime
from dataclasses import replace

import pytest

from hark.common import limits
from hark.common.formats.documents.parsed import Skipped
from hark.common.formats.documents.reader import read_document

PARTS = "\n\n## Context\n\nJobs get lost.\n\n## Decision\n\nKeep jobs in a queue.\n"
MARCH = datetime.date(2024, 3, 14)


def read(text, path="docs/adr/0007-queue.md"):
    [found] = read_document(path, text.encode())
    return found


def with_head(head):
    return read(f"# Queue jobs\n\n{head}{PARTS}")


def with_status(status):
    return with_head(f"## Status\n\n{status}")


@pytest.mark.parametrize(
    "head",
    [
        "Date: 2024-03-14\n\n## Status\n\nAccepted",
        "* Status: accepted\n* Deciders: the team\n* Date: 2024-03-14",
        "**Status:** Accepted  \n**Date**: March 14th, 2024",
        "**Date** : 14 mars 2024 · **Statut** : Acceptée",
        "> __Status__: ✅ ACCEPTED | Date: 2024/3/14",
        "**Status** Accepted\n\n**Datum** 14. März 2024",
        "Status\n- Accepted (14.03.2024)",
        "| | |\n|-|-|\n| Date | 14-Mar-2024 |\n| Status | Approved |\n| Superseded by | N/A |",
        "| Status | Accepted |\n|-|-|\n| Date | 2024-03-14 |",
        "| Status | Date |\n|-|-|\n| Accepted | 14/03/2024 |",
        "| Owner | Date | Status |\n|-|-|-|\n| Platform | 03/14/2024 | Adopted |",
        "<table>\n<tr><th>Status</th><td>Accepted</td></tr>\n</table>\n\n_2024-03-14_",
        "![](https://img.example/badge/status-accepted-green)\n\nDate: 2024-03-14",
        "## Metadata\n\n- Status: angenommen\n- Datum: 14.3.2024",
        "## Status: Accepted\n\n## Date\n\n2024-03-14",
        "## Changelog\n\n- 2024-03-14: first version\n\n## Status\n\nAccepted",
    ],
)
def test_metadata_is_read_in_any_layout(head):
    found = with_head(head)
    assert (found.title, found.source_status, found.date) == ("Queue jobs", "accepted", MARCH)
    assert (found.body, found.rationale) == ("Keep jobs in a queue.", "Jobs get lost.")
    assert found.warnings == []


SYNTAXES = {
    "front-matter.md": f'---\ntitle: Queue jobs\nstatus: "accepted"\ndate: 2024-03-14\n---{PARTS}',
    "setext.md": "7. Queue jobs\n===\n\nStatus\n---\nAccepted 2024-03-14\n\n"
    "Context\n---\nJobs get lost.\n\nDecision\n---\nKeep jobs in a queue.\n",
    "labels.txt": "ADR 7: Queue jobs\n\nStatus: accepted\nDate: 2024-03-14\n\n"
    "Context:\nJobs get lost.\n\nDecision: Keep jobs in a queue.\n",
    "fields.rst": ".. _queue:\n\n==========\nQueue jobs\n==========\n\n:Status: Accepted\n"
    ":Date: 2024-03-14\n\nContext\n=======\n\nJobs get lost.\n\n"
    "Decision\n========\n\nKeep jobs in a queue.\n",
    "attributes.adoc": "= ADR007: Queue jobs\nv1.0, 14.03.2024\n:status: accepted\n\n"
    "* Status: {status}\n\n== Context\n\nJobs get lost.\n\n== Decision\n\nKeep jobs in a queue.\n",
    "table.adoc": "= Queue jobs\n\n|===\n|Datum\n|14.03.2024\n\n|Status\n|Akzeptiert\n|===\n\n"
    "== Kontext\n\nJobs get lost.\n\n== Entscheidung\n\nKeep jobs in a queue.\n",
}


@pytest.mark.parametrize("name", SYNTAXES)
def test_each_syntax_gives_the_same_record(name):
    found = read(SYNTAXES[name], name)
    assert (found.title, found.source_status, found.date) == ("Queue jobs", "accepted", MARCH)
    assert (found.body, found.rationale) == ("Keep jobs in a queue.", "Jobs get lost.")
    assert (found.form, found.anchor, found.original) == ("decision", "", SYNTAXES[name])


@pytest.mark.parametrize("name", SYNTAXES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: ("\n\n" + text.replace("\n\n", "\n\n\n\n")).encode(),
        lambda text: text.replace("\n", "  \n").encode(),
        lambda text: text.replace("Status", "STATUS").replace("Decision", "decision").encode(),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(name, save):
    [found] = read_document(name.upper(), save(SYNTAXES[name]))
    assert replace(found, path=name, original=SYNTAXES[name]) == read(SYNTAXES[name], name)


@pytest.mark.parametrize("name", ["front-matter.md", "setext.md"])
@pytest.mark.parametrize(
    "banner",
    [
        "<!--\n# Licence\nStatus: rejected\n-->",
        "[![Build](https://ci.example/badge.svg)](https://ci.example)",
        "> **Note**: for internal use.",
        "Copyright 2024. All rights reserved.",
    ],
)
def test_a_banner_changes_nothing(name, banner):
    found = read(f"{banner}\n\n{SYNTAXES[name]}", name)
    assert replace(found, original=SYNTAXES[name]) == read(SYNTAXES[name], name)


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("Proposed 2023-01-01\n\nAccepted 2023-02-01", "accepted"),
        ("Accepted (pending roll-out)", "accepted"),
        ("Accepted, not yet implemented", "accepted"),
        ("Accepted. Supersedes [Rejected ideas](0002-ideas.md)", "accepted"),
        ("Accepted\n\nSuperseded by: none", "accepted"),
        ("Accepted, to be superseded by ADR-9", "accepted"),
        ("Accepted; the old API is deprecated", "accepted"),
        ("Proposed | **Accepted** | Rejected", "accepted"),
        ("- [ ] Proposed\n- [x] Accepted\n- [ ] Superseded", "accepted"),
        ("Implemented", "accepted"),
        ("Provisional\n\nImplemented by: a branch", "proposed"),
        ("Not yet accepted", "proposed"),
        ("Noch nicht angenommen", "proposed"),
        ("Accepted if the trial goes well", "proposed"),
        ("En cours de discussion", "proposed"),
        ("Not accepted", "rejected"),
        ("nicht angenommen", "rejected"),
        ("Non acceptée", "rejected"),
        ("~~Accepted~~ Rejected", "rejected"),
        ("Accepted, then withdrawn as part of the review", "rejected"),
        ("Accepted, supersedes ADR-1, later rejected", "rejected"),
        ("Accepted → Deprecated", "deprecated"),
        ("No longer valid", "deprecated"),
        ("Accepted\n\nSuperseded by [No queue](0009-no-queue.md)", "superseded"),
        ("Accepted\n\nSuperseded by ADR-9, which is part of the rewrite", "superseded"),
        ("Accepted. It did not work and was replaced by\nADR-9", "superseded"),
        ("Accepted\n\nSuperceded on 2024-05-01 by ADR-9", "superseded"),
        ("Superseded by", "superseded"),
        ("Superseded by ADR-XXX", "superseded"),
        ("Angenommen. Durch ADR-9 ersetzt.", "superseded"),
        ("~~Accepté~~ **Remplacé par ADR-9**", "superseded"),
        ("~~Accepted~~", "unknown"),
        ("Accepted, though the board later rejected it", "unknown"),
        ("Proposed | Accepted | Rejected", "unknown"),
        ("```\nAccepted\n```", "unknown"),
        ("    Accepted", "unknown"),
        ("<!-- Accepted -->", "unknown"),
        ("", "unknown"),
    ],
)
def test_a_status_is_read_as_it_is_meant(status, expected):
    assert with_status(status).source_status == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# Queue\n\nStatus: accepted\nSuperseded by: ADR-9{PARTS}", "superseded"),
        (f"---\nstatus: accepted\nsuperseded_by: [9]\n---\n# Queue{PARTS}", "superseded"),
        (f"---\nstatus: accepted\n---\n# Queue\n\nStatus: rejected{PARTS}", "rejected"),
        (f"> **Superseded** by ADR-9\n\n# Queue\n\nStatus: accepted{PARTS}", "superseded"),
        (f"# DEPRECATED\n\n# Queue\n\nStatus: accepted{PARTS}", "deprecated"),
        (f"# [Rejected] Queue\n\nStatus: accepted{PARTS}", "rejected"),
        (f"# Queue\n\nStatus: accepted{PARTS}\n## Links\n\n* Superseded by ADR-9", "superseded"),
        (f"# Queue\n\nStatus: accepted{PARTS}\nThis decision was reverted in May.", "deprecated"),
        (f"---\nstatus: accepted\nsuperseded_by: []\n---\n# Queue{PARTS}", "accepted"),
        (f"# Queue\n\nStatus: accepted\nDeprecated: no{PARTS}", "accepted"),
        (f"# Queue\n\nStatus: accepted\n\nRejected jobs are logged.{PARTS}", "accepted"),
        (f"# Queue{PARTS}\n## Options\n\n### Cron\n\nStatus: accepted", "unknown"),
    ],
)
def test_all_that_a_record_says_of_itself_counts(text, expected):
    found = read(text)
    assert (found.title, found.source_status) == ("Queue", expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("1.rst", "Queue\n=====\n\nAs in::\n\n  Status: accepted\n"),
        ("1.rst", "Queue\n=====\n\n.. code-block:: yaml\n\n  status: accepted\n"),
        ("1.rst", "Queue\n=====\n\n..\n  Status: accepted\n\nText."),
        ("1.adoc", "= Queue\n\n----\nStatus: accepted\n----\n"),
        ("1.adoc", "= Queue\n// Status: accepted\n////\nStatus: accepted\n////\nText."),
    ],
)
def test_a_status_in_code_or_a_comment_is_none(name, text):
    assert read(text, f"adr/{name}").source_status == "unknown"


@pytest.mark.parametrize("status", ["Partly superseded", "Accepted. Superseded in part by ADR-9"])
def test_a_partly_superseded_record_stands_with_a_warning(status):
    found = with_status(status)
    assert (found.source_status, found.superseded_by) == ("accepted", "")
    assert found.warnings == ["it is partly superseded"]


def test_other_records_are_kept_as_they_are_named():
    found = with_status("Supersedes ADR-1 and ADR-2\n\nPartly supersedes ADR-3\n\nAmends ADR-4")
    assert found.supersedes == ["ADR-1", "ADR-2"]
    assert with_status("Superseded by [Bus](9-bus.md).").superseded_by == "[Bus](9-bus.md)"


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("7. Queue jobs", "Queue jobs"),
        ("0007 Queue jobs", "Queue jobs"),
        ("[ADR-007] Queue jobs #", "Queue jobs"),
        ("APP-ADR-0007 — **Queue** [jobs](jobs.md)", "Queue jobs"),
        ("Décision n°7 : Queue jobs", "Queue jobs"),
        (r"7\. Keep `__init__` and job\_id in my_table", "Keep __init__ and job_id in my_table"),
        ("12 factor apps in C#", "12 factor apps in C#"),
        ("UTF-8 everywhere", "UTF-8 everywhere"),
        ("Logging context", "Logging context"),
        ("ADR 7", "Queue"),
    ],
)
def test_a_title_loses_its_number_and_markup(heading, title):
    assert read(f"# {heading}{PARTS}").title == title


def test_a_date_is_never_guessed():
    ambiguous = with_head("Date: 01/02/2024")
    assert ambiguous.date is None
    assert ambiguous.warnings == ["its date is ambiguous: 2024-01-02 or 2024-02-01"]
    assert with_head("Date: 2024-02-31").warnings == ["its date could not be read"]
    assert read(f"# Queue{PARTS}", "adr/2024-03-14-queue.md").date is None


def test_the_reason_follows_because():
    found = read('# Queue\n\n## Decision Outcome\n\nChosen option: "Queue", because it lasts.')
    assert found.rationale == "it lasts."
    assert read(f"# Queue{PARTS}\n### Rationale\n\nIt lasts.").rationale == "It lasts."


def test_a_record_without_sections_is_its_own_body():
    assert read("# Queue\n\n- Status: accepted\n\nWe queue jobs.").body == "We queue jobs."


@pytest.mark.parametrize(
    "options",
    [
        "## Considered Options\n\n* Queue\n* Cron\n\n## Pros and Cons of the Options\n\n"
        "### Queue\n\n* Bad, because it is new\n\n"
        "### Cron\n\n* Good, because we have it\n* Bad, because it is slow",
        "## Alternatives\n\n- **Cron**: it is slow",
        "## Alternatives\n\n- Cron — it is slow\n- Queue: see above",
        "## Options\n\n### Option 1: Cron\n\n**Cons:**\n- it is slow\n\n### Option 2: Bus (chosen)",
        "## Alternatives\n\n**Cron**\n\nWe have it.\n\nRejected because it is slow.",
        "## Alternatives\n\n| Option | Why not |\n|-|-|\n| Cron | it is slow |",
        "## Options envisagées\n\n1. Queue\n2. Cron\n   * Mauvais, car it is slow",
        "## Verworfene Alternativen\n\n### Cron\n\nit is slow",
    ],
)
def test_rejected_alternatives_come_with_their_reason(options):
    assert read(f"# Jobs{PARTS}\n{options}").rejected_alternatives == ["Cron: it is slow"]


@pytest.mark.parametrize("options", ["## Options\n\n* Broker\n* Cron", "## Alternatives\n\nNone."])
def test_no_option_is_called_rejected_on_a_guess(options):
    assert read(f"# Jobs{PARTS}\n{options}").rejected_alternatives == []


def test_long_parts_are_cut_to_the_limits():
    options = "".join(f"- Tool {number}\n" for number in range(300))
    found = read(f"# {'t' * 400}{PARTS}{'word ' * 50_000}\n## Alternatives\n{options}")
    assert (len(found.title), len(found.rejected_alternatives)) == (300, 200)
    assert len(found.body) <= limits.TEXT
    assert found.warnings == ["its text was cut to 200,000 characters"]


@pytest.mark.parametrize("path", ["adr/0004-template-engine.md", "adr/0004-queue/README.md"])
def test_a_name_alone_makes_no_template_or_index(path):
    assert read(f"# Queue jobs{PARTS}", path).title == "Queue jobs"


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("adr/template.md", f"# Queue{PARTS}", "it is a template"),
        ("adr/APP-ADR-0000-template.md", f"# A\n\nStatus: accepted{PARTS}", "it is a template"),
        ("adr/new.md", f"# ADR-NNN: {{name}}{PARTS}", "it is a template"),
        ("adr/README.md", "# Decisions\n\nWe keep them here.", "it is an index"),
        ("adr/all.md", "# All\n\n- [One](1.md)\n- [Two](2.md)", "it is an index"),
        ("docs/setup.md", "# Setup\n\nRun it.", "it does not read as a decision record"),
        (".hark/DECISIONS.md", f"# Decisions: Shop (V-001){PARTS}", "Hark wrote it"),
        ("HANDOFF.md", "# Next\n<!-- hark:ledger position=1 -->\n", "Hark wrote it"),
    ],
)
def test_a_skipped_file_has_a_reason(path, text, reason):
    with pytest.raises(Skipped, match=f"^{reason}$"):
        read(text, path)
