import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.formats.documents.directive import derive_directive, informative_part
from hark.common.formats.documents.parsed import Skipped
from hark.common.formats.documents.reader import read_document

MARKUP = [*"*_`[]()<>#|:.\n -", "We will ", "Chosen option: ", "because", "```", "\n\n", "word"]


@pytest.mark.parametrize(
    ("body", "directive"),
    [
        (
            "We will use [Redis](https://a.test/r) as **the** queue.",
            "We will use Redis as the queue.",
        ),
        ('Chosen option: "Option 2: Celery", because it is known.', "Chosen option: Celery."),
        ("![Plan](a.png)\n\n### Queues\n\nUse one queue.", "Use one queue."),
        ("This document describes queues. Jobs must be idempotent.", "Jobs must be idempotent."),
        ("We will keep:\n\n- logs\n- metrics", "We will keep: logs; metrics"),
        ("Names will be:\n\n``{app}.{verb}``", "Names will be: {app}.{verb}"),
        ("Use `make *_test` in src/**/__init__.py", "Use make *_test in src/**/__init__.py"),
        (
            "One is cheap. We decided against it. Two is slow. Three is new. We've chosen three.",
            "We've chosen three.",
        ),
        ("Cost is low. Speed is high. Fit is good. We will use Go.", "We will use Go."),
        ("Intro.\n\n**Directive:** Never poll.", "Never poll."),
        ("| a | b |\n|---|---|\n| 1 | 2 |", ""),
    ],
)
def test_it_is_the_texts_own_words(body, directive):
    assert derive_directive(body) == directive
    assert derive_directive(body.replace("\n", "\r\n")) == directive


LONG = "In the new region we will drop the relays, " + "and then one more thing, " * 11 + "too."
FILLER = "It is small. It is old. It is slow. "


@pytest.mark.parametrize(
    ("title", "body", "told"),
    [
        ("Drop the relays", f"We will not touch the old site.\n\n{LONG}", ""),
        ("Relays", f"We will not add relays.\n\n{LONG}", "We will not add relays."),
        ("Mail relays", f"Mail goes directly. {FILLER}A test relay must log all.", ""),
        ("Mail relays", f"{FILLER}We will drop the relays.", "We will drop the relays."),
        ("Relays", "This document describes the relays.", ""),
        ("Relays", "In this ADR, we cover one relay. In doing so, we will log.", ""),
        ("Relays", "This ADR is on mail. A relay must log.", "A relay must log."),
        ("Relays", "## Context\n\nRelays will fail one day.\n\n## Plan\n\nNone yet.", ""),
        ("Relays", "Use one relay.\n\n### Example\n\nWe will take Oslo.", "Use one relay."),
        ("Relays", "Hosts\n~~~~~\n\nOne a site.\n\nLogs\n~~~~\n\nRelays will log.", ""),
        ("Relays", f"Use one. Add more when:\n\n- It is full.\n- {LONG}", "Use one."),
        ("Relays", "Use two when:\n\n- full\n- far", "Use two when: full; far"),
        ("Relays", "Hosts will be:\n\n```\nmx.{site}\n```", "Hosts will be: mx.{site}"),
        ("Mail relay", 'Chosen option: "Postfix", because it is known.', "Postfix."),
        ("Mail relay", "Chosen option: Option 2, because it is known.", ""),
    ],
)
def test_what_is_told_of_a_record_is_its_decision_or_nothing(title, body, told):
    assert informative_part(derive_directive(body), title, body, is_from_an_adr=True) == told


@given(st.lists(st.sampled_from(MARKUP), max_size=200).map("".join))
def test_it_is_one_line_within_the_limit(body):
    directive = derive_directive(body)
    assert len(directive) <= 300
    assert "\n" not in directive
    assert len(informative_part(directive, "word", body, is_from_an_adr=True)) <= 300


@pytest.mark.parametrize(
    ("what", "directive"),
    [
        ("This ADR describes how jobs retry.", "A job must stop after three tries."),
        ("We will retry jobs.", "We will retry jobs."),
    ],
)
def test_a_summary_that_only_names_its_subject_gives_way_to_how(what, directive):
    text = f"# Retries\n\n## What\n\n{what}\n\n## Why\n\nLoad.\n\n## How\n\n"
    text += "A job must stop after three tries.\n"
    [record] = read_document("adr/0001-retries.md", text.encode())
    assert record.directive == directive


def test_a_licence_beside_the_records_is_none_of_them():
    with pytest.raises(Skipped, match="licence"):
        read_document("adr/LICENSE.Apache-2.0", b"Apache License\n\nVersion 2.0")
