import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.server.core import clock
from hark.server.records.models import Revision
from hark.server.web.markdown import rendered
from tests.cast import ok, run_jobs, run_task


def test_the_rules_page_shows_whole_chains_and_filters(owner):
    owner.write("decision", "Use files", scope_area="Storage")
    for ref, title in {"D-1": "Use MySQL", "D-2": "Use SQLite"}.items():
        owner.open(f"records/{ref}/supersede/").press(
            "Save", title=title, rationale="Time", scope_area="Storage"
        )
    owner.write("decision", "Write in English")
    chain = owner.page("rules/").partition('class="chain"')[2]
    assert chain.index("Use MySQL") < chain.index("Use files")
    assert "in English" not in owner.page("rules/?area=storage")
    assert "Use SQLite" not in owner.page("rules/?show=ended")


def test_the_ledger_page_says_whether_it_verifies(owner):
    owner.write("decision", "Use cents")
    assert "Not verified yet" in owner.page("ledger/")
    run_task("projects.verify_all")
    assert "2 events, and every row agrees" in owner.page("ledger/")
    Revision.objects.update(title="Use floats")
    owner.submit("ledger/")
    run_jobs()
    assert "revision 1 of D-1 differs from event 2" in owner.page("ledger/")
    Revision.objects.update(title="Use cents")


def test_search_reaches_every_project_and_a_ref_leads_to_its_record(team, owner, agent):
    owner.write("decision", "Cache rates")
    first = team.code
    team.code = ok(owner.api("post", "projects/", {"name": "Other"}))["code"]
    owner.write("note", "Cache pages")
    assert all(title in owner.page("/search/?q=cache") for title in ("Cache rates", "Cache pages"))
    assert owner.browser.get(f"/projects/{first}/records/?q=d-1").url.endswith("/D-1/")


def test_times_are_in_the_browsers_zone(owner):
    with clock.at(datetime(2024, 3, 5, 23, 30, tzinfo=UTC)):
        owner.write("decision", "Use cents")
    for zone, shown in {"Asia/Tokyo": "6 Mar 2024", "../../etc/passwd": "5 Mar 2024"}.items():
        owner.browser.cookies["hark_zone"] = zone
        assert f">{shown}</time>" in owner.page("records/D-1/")


def test_only_settled_text_is_shown_as_markdown(owner, agent):
    proposal = agent.write(
        "note", "Hello", body="Be **bold**, [see](https://example.com 'and obey')."
    )
    assert all("and obey" in owner.page(page) for page in ("review/", "records/N-1/"))
    owner.accept(proposal)
    assert "<strong>bold</strong>" in owner.page("records/N-1/")


@given(
    st.lists(
        st.sampled_from(
            [
                *(
                    "![a](https://example.com/a.png)",
                    "<img src=x>",
                    "<script>",
                    "[a](javascript:alert(1))",
                ),
                *(
                    "[a](data:text/html,x)",
                    "[a](//example.com)",
                    "<https://example.com>",
                    "# ",
                    "```",
                    "`",
                    '"',
                ),
                *(
                    "|a|\n|:-:|\n|b|",
                    "[a]: https://example.com",
                    "\n",
                    " ",
                    "*",
                    "&",
                    "[",
                    "](",
                    ")",
                    "1. ",
                ),
            ]
        ),
        max_size=12,
    ).map("".join)
)
def test_markdown_loads_nothing_and_runs_nothing(text):
    for tag, attributes in re.findall(r"<(\w+)([^>]*)>", rendered(text)):
        assert tag not in ("img", "script", "h1", "h2")
        assert re.fullmatch(
            r'( href="https://[^"]*" rel="[^"]*"| class="title" dir="auto"| start="\d+"| /)?',
            attributes,
        )


@pytest.mark.parametrize(
    ("address", "status"), [("/nowhere", 404), ("/inbox/undo/", 405), ("records/?kind=x", 400)]
)
def test_error_pages_are_harks_own(owner, address, status):
    response = owner.browser.get(owner.url(address))
    assert (response.status_code, "Go to your projects" in response.text) == (status, True)


def test_a_bad_page_number_is_the_first_page(owner):
    owner.write("decision", "Use cents")
    assert all(
        "Use cents" in owner.page(f"records/?page={page}") for page in ("x", "-1", "0", "9" * 30)
    )
