"""What the hooks must not keep, send or go on telling."""

import json
import os
import random
import string
import time

import pytest

from hark.common.text.credentials import without_credentials
from hark.server.records.models import Record
from tests.client.hooks.test_offline import answering, relay_to
from tests.journeys.harness import eventually, free_port

SECRET = "Zq8Lm3Vx9Tb2"


def kept_on(machine):
    return b"".join(path.read_bytes() for path in machine.state.rglob("*") if path.is_file())


@pytest.fixture
def checked(owner):
    checks = [{"forbid": "print", "except_paths": ["notes/"]}, {"protect": True, "paths": ["db/"]}]
    owner.write("decision", "Never print", checks=checks)


def test_no_copy_is_kept_of_secrets_or_of_a_file_whose_lines_no_check_reads(
    checked, machine, checkout
):
    names = [".env", ".env.local", "id_rsa", "ops/prod.pem", "aws_credentials.json", "notes/a.txt"]
    names += ["serviceAccountKey.json", "My Passwords.txt", "id_rsa copy", ".flaskenv", "auth.json"]
    checkout.write(dict.fromkeys(names, f"print {SECRET}\n"))
    talk = machine.conversation()
    talk.start()

    assert SECRET.encode() not in kept_on(machine)
    checkout.commit_all("The user's work")
    assert talk.step("said").json == {}

    checkout.write({".env": f"print {SECRET}\nprint more\n"})
    reply = talk.step("said")
    assert (reply.refusal, "could not check the lines of .env" in reply.notice) == ("", True)


@pytest.mark.parametrize("by", ["time", "uninstalling"])
def test_what_a_killed_conversation_left_is_cleared(by, checked, machine, checkout):
    checkout.write({"draft.py": "an unfinished thought\n"})
    machine.conversation().start()
    checkout.write({"draft.py": None})
    assert b"an unfinished thought" in kept_on(machine)

    if by == "time":
        for path in machine.state.rglob("*"):
            os.utime(path, (time.time() - 86_400,) * 2)
        machine.conversation(name="two").start()
    else:
        machine.hark("uninstall", "--yes")

    assert b"an unfinished thought" not in kept_on(machine)


SAID = [
    "I reset the password for admin to `{}`",
    "| Name | Value |\n|---|---|\n| `DB_PASSWORD` | `{}` |",
    "| User | Password |\n|---|---|\n| admin | {} |",
    "Your new API key:\n\n{}",
    "Connect with `redis-cli -a {} ping`.",
    "Log in as admin / {} to see it.",
    "The staging password is {}.",
    "**Password:** {}",
    "## API key\n\n`{}`",
    "Here is the new password.\n\n`{}`",
    "I rotated the token ({}).",
    "The seeded account is `admin:{}`.",
    "It connects to app:{}@tcp(db:3306)/shop",
    "I ran `sshpass -p {} ssh deploy@staging`.",
    "Use `curl -u admin:{} https://staging.example.com`.",
    "The credentials are:\n- user: admin\n- {}",
    'I created the role with the password "{}".',
]


@pytest.mark.parametrize("phrasing", SAID)
@pytest.mark.parametrize(
    "secret", [SECRET, "hunter2", "Summer2026!", "9f86d081" * 5, "$uperS3cret"]
)
def test_a_credential_is_dropped_however_it_is_phrased(phrasing, secret):
    assert secret not in without_credentials(phrasing.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        "The password is `correct horse battery staple`.",
        "I changed the password to swordfish.",
        "The PIN is 4821.",
        "The API key is `letmeinplease`.",
        "| `DB_PASS` | `swordfish` |",
        "| User | Temporary password |\n|---|---|\n| admin | swordfish |",
        "The password is correct-horse-battery-staple, change it soon.",
        "The password is `blue.horse.lamp`.",
        "The app password is abcd efgh ijkl mnop",
        "Recovery codes: 8f3k-92md, 77ab-cd19",
    ],
)
def test_a_password_that_looks_like_words_is_dropped_where_it_is_named(text):
    assert "[redacted]" in without_credentials(text)


def test_nearly_every_generated_key_is_dropped_with_nothing_to_announce_it():
    chance = random.Random(1)
    keys = ["".join(chance.choices(string.ascii_letters + string.digits, k=24)) for _ in range(500)]

    assert sum(key in without_credentials(f"It is now {key} there.") for key in keys) <= 5


@pytest.mark.parametrize(
    "text",
    [
        "Committed 3f2a9c1 and a94a8fe5ccb19ba61c4c0873d391e987982fbbd3, on fix/ABC-1234-retry.",
        "Fixed the token refresh in 3f2a9c1; see src/auth/oauth2_client.py:120.",
        "The password is read from `DB_PASSWORD`, and the key is in `.env.local`.",
        "The password is hashed. Tokens use HS256 and OAuth2, as D-12 says.",
        "Renamed `getUserById` to `XMLHttpRequest2Factory` in migrations/0042_add_user_v2.py.",
        "Upgraded to 5.2.1 on 2026-12-31; 1,204 tests pass in 38s on x86_64 with python3.11.",
        "Pushed a1b2c3d, which fixes the auth bug. The login test now passes!",
        "Added `password_reset_token` and `hashPassword` to `User`.",
        "Ticket PROJ-1234: fixed the primary key in migration 0042_add_user_id.",
        "I moved the password hashing to `bcrypt`.",
        "Auth uses `Auth0Provider` and react@18.3.1, on feature/PROJ-1234-login.",
        "Added `test_password_reset_is_rate_limited` and `resetPassword()`.",
    ],
)
def test_commits_paths_and_names_are_kept(text):
    assert without_credentials(text) == text


def test_the_closing_message_leaves_without_its_credentials(machine, server):
    talk = machine.conversation()
    talk.edited("a.py")

    talk.end("\n\n".join(phrasing.format(SECRET) for phrasing in SAID))

    assert SECRET.encode() not in b"".join(server.sent)
    assert "I reset the password for admin to [redacted]" in Record.objects.get().revision.body


@pytest.mark.many_cases
@pytest.mark.parametrize("kind", ["decision", "handoff", "preference"])
def test_erased_text_is_not_served_offline_once_the_hooks_have_heard(kind, owner, machine, server):
    owner.write("decision", "Keep the provider")
    agent = owner.agent()
    if kind == "handoff":
        agent.hand_off("Call Zanzibar")
    else:
        owner.write(kind, "Call Zanzibar")
    record = Record.objects.get(revision__title__contains="Zanzibar")
    machine.hark("pull")
    port = free_port()
    machine.sign_in(f"http://127.0.0.1:{port}", agent.token)

    with answering(port, relay_to(server.url)):
        talk = machine.conversation()
        talk.has_sync_process = True
        assert "Zanzibar" in talk.start()
        owner.api("post", f"records/{record.pk}/erase/", {"reason": "Private"})
        eventually(lambda: b"Zanzibar" not in kept_on(machine))
        machine.stop_sync_processes()

    offline = machine.conversation(name="two").start()
    assert ("Zanzibar" in offline, "Keep the provider" in offline) == (False, True)


@pytest.mark.parametrize("how", ["revoked", "signed out"])
def test_a_login_that_has_ended_is_told_no_more_rules(how, owner, machine, server):
    owner.write("decision", "Keep the payment provider", scope_paths=["pay/"])
    machine.conversation(name="earlier").start()

    if how == "revoked":
        logins = json.dumps({server.url: {"token": "hark_pat_revoked"}})
        machine.write(".config/hark/logins.json", logins)
        machine.conversation(name="refused").start()
    else:
        machine.hark("logout")

    talk = machine.conversation()
    assert talk.prompt("Change the payment provider in pay/api.py") == ""
    assert talk.before_edit("pay/api.py").refusal == ""
    assert b"payment provider" not in kept_on(machine)
