"""A path finds what covers it now, whatever was cached before."""

from tests.cast import titles


def test_each_change_of_a_scope_counts_at_once(owner, agent):
    def covering():
        return sorted(titles(agent.call("check_change", paths=["api/views.py"])["entries"]))

    rule = owner.write("decision", "Thin", scope_paths=["web/**"])
    assert covering() == []
    owner.write("decision", "Thin", revises=rule["ref"], scope_paths=["api/**"])
    assert covering() == ["Thin"]
    owner.write("attempt", "Tried", scope_paths=["api/**"])
    assert covering() == ["Thin", "Tried"]
    owner.erase(rule)
    assert covering() == ["Tried"]
