import base64
import hmac
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hark.jobs import outbox
from hark.notices.models import Webhook
from tests.cast import later, run_due, run_task


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(
                (self.headers, self.rfile.read(int(self.headers["Content-Length"])))
            )
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts = []
        server.status = 200
        server.url = f"http://127.0.0.1:{server.server_port}/services/sesame"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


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
        (["owner@example.com"], "[Hark] 1 item awaits your review")
    ] * 2
    assert "D-1 “Use cents”" in mailoutbox[0].body
    owner.accept(record)
    with later(hours=50):
        run_task("notices.mail_all")
    assert len(mailoutbox) == 2


def test_without_mail_the_digest_cannot_be_switched_on(owner):
    assert "EMAIL_URL" in owner.submit("/account/digest/", wanted="").text
