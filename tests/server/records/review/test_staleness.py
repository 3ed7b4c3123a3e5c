from datetime import date, timedelta

from tests.cast import later, run_task


def test_a_rule_whose_files_are_gone_is_put_before_a_person_and_stays_in_force(owner, agent, repo):
    repo.commit("Add exports", file="export.py")
    owner.write("decision", "Exports are CSV", scope_paths=["export.{py,js}"])
    owner.write("decision", "Imports will be CSV too", scope_paths=["imports/**"])
    owner.sync()
    assert "All clear" in owner.page("review/")

    repo.git("rm", "export.py")
    repo.git("commit", "--message=Drop exports")
    owner.sync()
    page = owner.page("review/")
    assert ("match no file any more" in page, "Imports will" in page) == (True, False)
    assert agent.brief().says("Exports are CSV")

    owner.submit("records/D-1/reaffirm/", revision=1)
    run_task("records.check_all_stale")
    assert "All clear" in owner.page("review/")


def test_so_is_one_whose_review_date_has_passed(owner):
    soon = date.today() + timedelta(days=10)  # noqa: DTZ011
    rules = [owner.write("convention", f"Rule{n}", review_by=str(soon)) for n in range(2)]
    run_task("records.check_all_stale")
    assert "All clear" in owner.page("review/")
    with later(days=12):
        run_task("records.check_all_stale")
        assert (
            owner.page("review/").count("has passed.</p>") + owner.page().count("has passed") == 4
        )
        owner.submit("records/C-1/reaffirm/", revision=1, review_by="2999-01-01")
        owner.submit("records/C-2/retire/", revision=1)
        assert "All clear" in owner.page("review/")
    assert owner.read(rules[0])["review_by"] == "2999-01-01"


def test_reaffirming_does_not_cost_a_rule_its_pending_edit(owner, agent):
    owner.write("decision", "Exports are CSV")
    edit = agent.call("add_journal_entry", revises="D-1", keywords=["download"])
    page = owner.submit("records/D-1/reaffirm/", revision=1, review_by="2999-01-01")
    assert owner.accept(edit)["keywords"] == ["download"]
    assert "A change to D-1 is pending" in page.text


def test_a_decisions_page_lists_the_commits_to_its_paths_since_it_was_accepted(owner, repo):
    repo.commit("Touches it", file="pay.py")
    repo.commit("Touches something else")
    with later(minutes=-5):
        owner.write("decision", "Earlier", scope_paths=["pay.py"])
    with later(minutes=5):
        owner.write("decision", "Later", scope_paths=["pay.py"])
    owner.sync()
    page = owner.page("records/D-1/")
    assert ("Touches it" in page, "something else" in page) == (True, False)
    assert "Touches it" not in owner.page("records/D-2/")
