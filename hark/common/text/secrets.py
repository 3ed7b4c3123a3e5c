"""Remove credentials from text. Every pattern runs in linear time."""

import re
from collections.abc import Callable
from typing import NamedTuple

REDACTED = "[redacted]"
ERASED = "[erased]"  # where a person has taken a secret out of stored text

_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = re.compile(
    rf"""-----BEGIN {_KEY_LABEL}(?:(?:(?!-----).)*-----END {_KEY_LABEL}"""
    # A key that was pasted only in part has no end line.
    r"""|(?:(?:\s|\\n){1,40}[A-Za-z0-9+/=]{16,})+)""",
    re.DOTALL,
)

_TOKEN = re.compile(
    r"""(?:(?<![\w-])|(?<=\\[nt]))(?:
      hark_[a-z]{2,3}_[\w-]{20,}
    | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}
    | gl(?:pat|dt|rt|ptt)-[\w-]{20,}
    | sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,} | sk-[A-Za-z0-9]{20,}
    | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9+/=]{20,}
    | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b
    | AIza[\w-]{30,} | ya29\.[\w-]{20,}
    | (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,} | dop_v1_[a-f0-9]{40,}
    | SG\.[\w-]{16,}\.[\w-]{16,}
    | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
    | hooks\.slack\.com/services/[\w/]{20,}
    )""",
    re.VERBOSE | re.ASCII,
)

_AUTHORIZATION = re.compile(
    r"(?i)\b(?:bearer|authorization: ?(?:basic|token)) (?P<secret>[\w.~+/=-]{16,})"
)
_OPTION = re.compile(
    r"(?:--(?:password|token|api-key) |(?:-u|--user) [\w.@-]{1,64}:)(?P<secret>\S+)"
)
_IN_A_SENTENCE = re.compile(
    r"(?i)(?:password|passphrase|secret|token|(?:api|access|secret)[ _-]?key) (?:is|to|was|\|) "
    r"[`\"']?(?P<secret>[\w+/=!@#$%^&*-]{10,})"
)
_MYSQL = re.compile(r"\bmysql\w{0,8} [^\n]{0,100}? ?-p(?P<secret>[^\s-]\S{3,})")
_URL_PASSWORD = re.compile(
    r"://[^\s/:]{0,256}:(?P<secret>[^\s/]{1,1024}|(?!\d+[/?\#])[^\s@]{1,256})@"
)
_ASSIGNMENT = re.compile(
    r"""(?P<name>pass(?:word|wd|phrase)|secret(?:_key(?:_base)?)?|token|credentials?|(?<=_)p(?:ass|wd)
      |(?:api|access|secret|private|signing|encryption|account|auth|master)[_\ -]?key
      |(?P<any_key>(?-i:_KEY)))
    (?P<suffix>(?-i:_[A-Z0-9]{1,12}){1,2})?
    ["'`*]{0,3}(?P<operator>[\ \t]{0,8}(?:=>|:=|[:=])(?:\*\*)?[\ \t]{0,8})
    (?P<quote>["'`])?(?P<secret>(?(quote)[^"'`\n]+|[^\s"'`]*[^\s"'`,;.)]))""",
    re.VERBOSE | re.IGNORECASE,
)

# These ignore case, which makes them slow, and each of their matches holds one of the cues.
_NEEDING_A_CUE = {_AUTHORIZATION, _IN_A_SENTENCE, _ASSIGNMENT}
_CUES = ("pass", "pwd", "secret", "token", "credent", "key", "bearer", "author")

_PLACEHOLDER = re.compile(
    r"(?i)\$[({]|\$[a-z_]+\W*$|%\(|[<{\[]|[*x.…]{3,}$"
    r"|(?:true|false|none|null|password|required|optional|argon2\w*|[bs]crypt|pbkdf2\w*)\W*$"
)
_CODE = re.compile(
    r"[A-Za-z_.]+[(\[][\w.,=]*\W*$|[A-Za-z_]+(?:\.[A-Za-z_]+)+$"
    r"|(?:[a-z_]+_)?(?:password|token|secret|key)$|\w+://|[.~]?/[a-z.]+/"
)
_HASH_OR_UUID = re.compile(r"(?:[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{8}-[0-9a-f-]{27})\W*$")


class Scrubbed(NamedTuple):
    text: str
    found: list[str]


def scrub(text: str) -> Scrubbed:
    """Return the text without its secrets, and the kinds of secret that were found."""
    kinds = []
    speaks_of_one = any(map(text.casefold().__contains__, _CUES))
    for kind, pattern, is_secret in _RULES:
        if pattern in _NEEDING_A_CUE and not speaks_of_one:
            continue
        pieces = []
        end = 0
        for match in filter(is_secret, pattern.finditer(text)):
            start, stop = match.span("secret" if "secret" in pattern.groupindex else 0)
            pieces += [text[end:start], REDACTED]
            end = stop
        if pieces:
            text = "".join(pieces) + text[end:]
            kinds.append(kind)
    return Scrubbed(text, list(dict.fromkeys(kinds)))


def _looks_random(value: str) -> bool:
    has_letters = any(character.isalpha() for character in value)
    has_digits = any(character.isdigit() for character in value)
    case_changes = len(re.findall(r"[a-z][A-Z]", value))
    return has_letters and (has_digits or case_changes * 5 >= len(value))


def _assigns_a_secret(match: re.Match[str]) -> bool:
    value = match["secret"][:200]  # enough to judge by, and it bounds the patterns below
    is_password = match["name"].lower().startswith(("pass", "pwd"))
    if len(value) < (4 if is_password else 8) or _PLACEHOLDER.match(value):
        return False
    if match["suffix"] or match["any_key"]:  # TOKEN_URL and SORT_KEY are no secrets
        return len(value) >= 16 and _looks_random(value) and not _CODE.match(value)
    if match["quote"] and match["quote"] != "`":
        return is_password or " " not in value
    if _CODE.match(value):
        return False
    if match["operator"] == "=" or match["name"].isupper():
        return is_password or not value.isdigit()
    # What is left may be prose: "the token: short-lived", or "fixed the token: 3f2a9c1".
    is_part_of_a_name = match.string[match.start() - 1 : match.start()] in {"_", "-"}
    is_plain_word = match["name"].lower() in {"token", "secret"} and not is_part_of_a_name
    if is_plain_word and _HASH_OR_UUID.match(value):
        return False
    return _looks_random(value) and not re.fullmatch(r"\d+-[a-z]+\W*", value)


def _says_a_secret(match: re.Match[str]) -> bool:
    """Return whether the value mixes digits and both cases, as no word or hash does."""
    return all(re.search(kind, match["secret"]) for kind in ("[a-z]", "[A-Z]", "[0-9]"))


def _passes_a_secret(match: re.Match[str]) -> bool:
    return _looks_random(match["secret"]) and not _PLACEHOLDER.match(match["secret"])


_RULES: list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], bool]]] = [
    ("private key", _PRIVATE_KEY, bool),
    ("token", _TOKEN, bool),
    ("token", _AUTHORIZATION, lambda match: _looks_random(match["secret"])),
    ("secret assignment", _OPTION, _passes_a_secret),
    ("secret assignment", _MYSQL, _passes_a_secret),
    ("secret assignment", _IN_A_SENTENCE, _says_a_secret),
    ("URL password", _URL_PASSWORD, lambda match: not _PLACEHOLDER.match(match["secret"])),
    ("secret assignment", _ASSIGNMENT, _assigns_a_secret),
]
