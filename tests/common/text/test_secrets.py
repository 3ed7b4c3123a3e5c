import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.text.secrets import scrub

# Assembled here, so that secret scanners do not take this file for a leak.
RANDOM = "q7Zk2" * 8
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Key: {BEGIN}\n{RANDOM}\nab==\n{END} done", "Key: [redacted] done"),
        (f"{BEGIN}\n{RANDOM}\n{RANDOM}\nand so on", "[redacted]\nand so on"),
        *(
            (f"Use {prefix}{RANDOM}.", "Use [redacted].")
            for prefix in ["ghp_", "github_pat_", "glpat-", "sk-ant-", "sk_live_", "hark_pat_"]
        ),
        ("AKIA" + "ABCDEFGH12345678", "[redacted]"),
        (f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", "[redacted]"),
        (f"Authorization: Bearer {RANDOM}", "Authorization: Bearer [redacted]"),
        ("postgres://app:s3cr@t@db/main", "postgres://app:[redacted]@db/main"),
        ("redis://:hunter2@cache:6379", "redis://:[redacted]@cache:6379"),
        ("postgres://app:ab/Cd12+xyz@db/app", "postgres://app:[redacted]@db/app"),
        (rf"one\nghp_{RANDOM}", r"one\n[redacted]"),
        ("POSTGRES_PASSWORD: supersecret", "POSTGRES_PASSWORD: [redacted]"),
        ("SECRET_KEY=k3j(9x!a_0z8@qlm2#r7v5w", "SECRET_KEY=[redacted]"),
        ("DB_PASSWORD=Xy7,kQ9;zP2mW4, then", "DB_PASSWORD=[redacted], then"),
        (f"STRIPE_KEY={RANDOM}", "STRIPE_KEY=[redacted]"),
        (f"JWT_SECRET_PROD={RANDOM}", "JWT_SECRET_PROD=[redacted]"),
        ("**password**: Hunter2Secret", "**password**: [redacted]"),
        ("curl -u admin:hunter2 --token abc123", "curl -u admin:[redacted] --token [redacted]"),
        ("Set the password to `hunter2Secret99`.", "Set the password to `[redacted]`."),
        (f"| STRIPE_SECRET | {RANDOM} |", "| STRIPE_SECRET | [redacted] |"),
        ("mysql -uroot -pS3cr3tPw9 shop", "mysql -uroot -p[redacted] shop"),
        ("DB_PASSWORD=correcthorse", "DB_PASSWORD=[redacted]"),
        ("the password: hunter2", "the password: [redacted]"),
        ('{"api_key": "abcdefghij"}', '{"api_key": "[redacted]"}'),
        ("password = 'correct horse'", "password = '[redacted]'"),
        (f"aws_secret_access_key = {RANDOM}", "aws_secret_access_key = [redacted]"),
        (f"api_token: {'ab12' * 10}", "api_token: [redacted]"),
    ],
)
def test_a_secret_is_removed_and_its_surroundings_kept(text, expected):
    result = scrub(text)
    assert result.text == expected
    assert result.found


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f2a9c1 and 9fceb02d0ae598e95dc970b74767f19372d61af8.",
        "Fixed the token: 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "Session 123e4567-e89b-12d3-a456-426614174000 ended.",
        "The refresh token: short-lived, and rotated on use.",
        "Access token: 15-minute lifetime. Password: required.",
        "Bearer authentication-middleware reads the token.",
        "connect(password=db_password, token=access_token)",
        "Hash the password: argon2id. The --password flag is gone.",
        "TOKEN_URL=https://example.com/oauth2/token SORT_KEY=created_at",
        "The token is short-lived, and the secret is 9fceb02d0ae598e9.",
        "max_tokens=4096 and token_type=bearer",
        "token = get_token(user), SECRET_KEY = settings.SECRET_KEY",
        "PASSWORD=${DB_PASSWORD} or API_KEY=<your key>",
        "postgres://app:${PASSWORD}@db/main and https://example.com:8443/@me",
        "See task-runner-configuration-for-everything and sk-learn.",
        f"The file starts with {BEGIN} and must stay private.",
    ],
)
def test_hashes_ids_and_prose_survive(text):
    assert scrub(text) == (text, [])


@given(st.text(), st.text())
def test_a_token_is_removed_whatever_surrounds_it(before, after):
    assert RANDOM not in scrub(f"{before} ghp_{RANDOM} {after}").text


@given(st.lists(st.sampled_from(["password", "=", ": ", "'", RANDOM, "://a:", "@", " ", "ghp_"])))
def test_scrubbing_reports_exactly_when_it_changes_the_text(pieces):
    text = "".join(pieces)
    result = scrub(text)
    assert bool(result.found) == (result.text != text)


@pytest.mark.parametrize(
    "start",
    [
        *("Bearer ", "AUTHORIZATION: Basic ", "Passphrase is ", "API key was ", "\u017fecret is "),
        *("db_pwd=", "Credential: ", "credent\u0131al=", "MY_KEY=", "to\u212aen="),
    ],
)
def test_no_way_of_naming_a_secret_lacks_a_cue(start):
    assert "Zq7" not in scrub(f"{start}Zq7Lm2Xv9Rt4Kp8Wn3").text
