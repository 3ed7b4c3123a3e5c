import re

import pytest
from django.test import Client
from drf_spectacular.validation import validate_schema
from jsonschema import Draft202012Validator

from tests.cast import ok, titles


def test_a_record_has_one_form_in_rest_and_mcp(owner, agent):
    record = owner.write("decision", "Use cents", rationale="Floats drift.")
    assert ok(agent.api("get", f"records/{record['id']}/")) == agent.call("context_read", id="D-1")


def test_records_are_filtered_searched_and_paged(team, owner, agent):
    owner.write("decision", "Use cents")
    owner.write("note", "Refunds are slow")
    agent.write("note", "Cents are pending")

    def listed(query):
        return ok(agent.api("get", f"projects/{team.code}/records/?{query}"))

    assert titles(listed("kind=note")["results"]) == ["Refunds are slow"]
    assert titles(listed("status=candidate")["results"]) == ["Cents are pending"]
    assert titles(listed("q=cents")["results"]) == ["Use cents"]
    rest = listed(listed("limit=1")["next"].partition("?")[2])
    assert (titles(rest["results"]), rest["next"]) == (["Use cents"], None)


@pytest.mark.parametrize(
    ("body", "field"),
    [({"kind": "idea", "title": "x"}, "kind"), ({"kind": "note", "title": "x" * 301}, "title")],
)
def test_bad_input_names_its_field(team, agent, body, field):
    response = agent.api("post", f"projects/{team.code}/records/", body)
    assert response.status_code == 400
    assert field in response.json()


def test_a_persons_write_needs_the_csrf_token(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner.user)
    response = browser.post("/api/v1/projects/", {"name": "x"}, content_type="application/json")
    assert response.status_code == 403


def test_a_token_beside_a_cookie_is_still_an_agent(team, owner, agent):
    response = owner.browser.post(
        f"/api/v1/projects/{team.code}/records/",
        {"kind": "decision", "title": "Use cents"},
        content_type="application/json",
        headers=agent.headers,
    )
    assert response.json()["status"] == "candidate"


def test_a_person_with_several_workspaces_says_which(team, owner):
    other = team.outsider().user.memberships.get().workspace
    owner.user.memberships.create(workspace=other, role="reviewer")
    assert "workspace" in owner.api("post", "projects/", {"name": "x"}).json()
    project = ok(owner.api("post", "projects/", {"name": "x", "workspace": str(other.pk)}))
    assert project["workspace_id"] == str(other.pk)


def test_the_schema_is_valid_and_describes_real_responses(team, owner, agent, client):
    schema = client.get("/api/v1/schema/?format=json").json()
    validate_schema(schema)
    referred_to = set(re.findall(r"#/components/schemas/(\w+)", str(schema)))
    assert referred_to <= schema["components"]["schemas"].keys()
    owner.write("decision", "Use cents", review_by="2030-01-01")
    written = owner.write("note", "Use cents everywhere")
    for shape, response in {
        "WrittenJSON": written,
        "WholeRecordJSON": owner.read(written),
        "RecordList": ok(agent.api("get", f"projects/{team.code}/records/")),
        "ProjectList": ok(agent.api("get", "projects/")),
    }.items():
        root = {**schema, "$ref": f"#/components/schemas/{shape}"}
        assert Draft202012Validator(root).is_valid(response)
        assert set(response) <= set(schema["components"]["schemas"][shape]["properties"])
