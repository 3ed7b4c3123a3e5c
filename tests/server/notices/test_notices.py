import base64
import hmac
import json
import re

import pytest
from django.utils.http import http_date

from hark.server.core import clock
from hark.server.core.jobs import outbox
from hark.server.notices.models import Webhook
from tests.cast import later, run_due, run_task


def test_a_burst_is_one_signed_message_whose_text_stays_text(owner, agent, receiver):
    agent.write("note", "From before")
    page = owner.submit("settings/notify/", url=receiver.url).text
    agent.write("decision", "Tell <!channel> & all")
    agent.write("note", "A note")
    agent.hand_off("Needs nobody")
    agent.write("preference", "Private")
    for _ in range(2):
        run_task("notices.post_all")
    ((headers, body),) = receiver.posts
    key = base64.b64decode(re.search(r"whsec_([^<]+)", page)[1])
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    )
    assert json.loads(body)["text"].splitlines()[:3] == [
        f"2 new proposals await review in {owner.team.code} Billing",
        "D-1 “Tell &lt;!channel&gt; &amp; all”",
        "N-2 “A note”",
    ]
    assert "sesame" not in page + repr(list(Webhook.objects.values()))


def post_what_is_due():
    outbox.enqueue("notices.post_all")
    run_due()


def test_a_retry_is_the_same_message_and_later_news_is_another(owner, agent, receiver):
    owner.submit("settings/notify/", url=receiver.url)
    agent.write("note", "A note")
    receiver.status = 500
    post_what_is_due()
    agent.write("note", "Another matter")
    receiver.status = 200
    with later(minutes=1):
        post_what_is_due()
        post_what_is_due()
    first, retry, other = [(headers["webhook-id"], body) for headers, body in receiver.posts]
    assert first == retry
    assert other[0] != first[0]
    assert [each["ref"] for each in json.loads(other[1])["records"]] == ["N-2"]


@pytest.mark.parametrize("as_a_date", [False, True])
def test_retry_after_is_kept_to(owner, agent, receiver, as_a_date):
    owner.submit("settings/notify/", url=receiver.url)
    agent.write("note", "A note")
    receiver.status = 429
    receiver.retry_after = http_date(clock.now().timestamp() + 3600) if as_a_date else "3600"
    post_what_is_due()
    receiver.status = 200
    for minutes, posts in [(55, 1), (65, 2)]:
        with later(minutes=minutes):
            post_what_is_due()
        assert len(receiver.posts) == posts


def test_an_address_that_is_gone_gets_no_more_until_it_is_set_again(owner, agent, receiver):
    owner.submit("settings/notify/", url=receiver.url)
    agent.write("note", "A note")
    receiver.status = 410
    post_what_is_due()
    agent.write("note", "Another matter")
    with later(days=1):
        post_what_is_due()
    assert (len(receiver.posts), "Hark posts no more" in owner.page("settings/")) == (1, True)
    receiver.status = 200
    owner.submit("settings/notify/", url=receiver.url)
    agent.write("note", "Something else")
    post_what_is_due()
    assert len(receiver.posts) == 2


@pytest.mark.parametrize("status", [500, 302])
def test_a_failed_post_is_shown_and_tried_again(owner, agent, receiver, status):
    owner.submit("settings/notify/", url=receiver.url)
    agent.write("note", "A note")
    receiver.status = status
    for _ in range(2):
        outbox.enqueue("notices.post_all")
        run_due()
    assert (len(receiver.posts), f"status {status}" in owner.page("settings/")) == (1, True)
    receiver.status = 200
    with later(minutes=1):
        run_task("notices.post_all")
    assert (len(receiver.posts), "try again" in owner.page("settings/")) == (2, False)


def test_its_address_obeys_a_repositorys_rules(team, owner, agent, receiver, settings):
    other = team.person("owner")
    secure = receiver.url.replace("http:", "https:")
    for url, cause in {
        receiver.url: "administrator",
        secure: "private network",
        "file:///x": "https",
    }.items():
        assert cause in other.submit("settings/notify/", url=url).text
    settings.HARK_PRIVATE_HOSTS = ["127.0.0.1"]
    other.submit("settings/notify/", url=receiver.url)
    settings.HARK_PRIVATE_HOSTS = []
    agent.write("note", "A note")
    outbox.enqueue("notices.post_all")
    run_due()
    assert (receiver.posts, "private network" in other.page("settings/")) == ([], True)
    other.submit("settings/notify/", remove="")
    assert "Posts to" not in other.page("settings/")


def test_the_digest_is_off_by_default_daily_and_only_when_something_waits(
    team, owner, agent, settings, mailoutbox
):
    settings.HARK_SENDS_MAIL = True
    record = agent.write("decision", "Use cents")
    run_task("notices.mail_all")
    assert mailoutbox == []
    for person in (owner, team.person("viewer")):
        person.submit("/account/digest/", wanted="")
    for hours in (0, 12, 25):
        with later(hours=hours):
            run_task("notices.mail_all")
    assert [(each.to, each.subject) for each in mailoutbox] == [
        (["owner@example.com"], "[Hark] 1 item needs you")
    ] * 2
    assert "D-1 “Use cents”" in mailoutbox[0].body
    owner.accept(record)
    with later(hours=50):
        run_task("notices.mail_all")
    assert len(mailoutbox) == 2


def test_without_mail_the_digest_cannot_be_switched_on(owner):
    assert "EMAIL_URL" in owner.submit("/account/digest/", wanted="").text
