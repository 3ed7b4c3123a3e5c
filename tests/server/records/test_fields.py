"""A field that is declared once goes through every interface."""

import html

import pytest

from hark.server.projects.models import Project
from hark.server.records.fields import ENTRY_FIELDS
from tests.cast import ok

TEXTS = [
    each
    for each in ENTRY_FIELDS
    if each.type in (str, list[str]) and not (each.choices or each.names_records)
    if each.name != "scope_repos"
]
each_text = pytest.mark.parametrize("field", TEXTS, ids=lambda field: field.name)


def value_of(field, word):
    return [word] if field.is_list else word


def test_only_these_are_left_to_other_tests():
    assert [each.name for each in ENTRY_FIELDS if each not in TEXTS] == [
        "feature_status",
        "parent",
        "closes",
        "scope_repos",
        "checks",
        "review_by",
    ]


@each_text
@pytest.mark.many_cases
def test_it_is_written_reviewed_read_and_archived(field, owner, agent):
    kind = field.kinds[0]
    first = owner.write(kind, **{"title": "A record", field.name: value_of(field, "quokka")})
    sent = {"title": "A record", field.name: value_of(field, "wombat")}
    revised = agent.write(kind, revises=first["ref"], base_revision=1, **sent)
    page = html.unescape(owner.page(f"records/{first['ref']}/"))
    assert "quokka" in page
    assert "wombat" in page

    owner.accept(revised)
    assert agent.read(first["ref"]).says("wombat")
    if field.is_editable:
        assert f'name="{field.name}"' in owner.page(f"records/{first['ref']}/edit/")
    if field.is_prose:
        assert len(agent.search("wombat")) == 1

    owner.restore(agent.archive())
    [restored] = ok(owner.api("get", f"projects/{Project.objects.last().code}/records/"))["results"]
    assert restored[field.name] == owner.read(first)[field.name]


@each_text
def test_its_limit_is_held_by_name(field, agent):
    sent = {"title": "A record", field.name: value_of(field, "x" * (field.limit + 1))}
    assert field.name in agent.refused("add_journal_entry", kind=field.kinds[0], **sent)
