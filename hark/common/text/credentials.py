"""Drop whatever looks like a credential from text that nobody chose to send.

`secrets.scrub` is for what a person or agent writes on purpose, and leaves what it is unsure of.
This errs the other way: it keeps only what is plainly a commit, a path, a name or a word.
"""

import re
from collections.abc import Callable

from hark.common.text.secrets import REDACTED, scrub

# A word that announces a credential, also as part of a name such as DB_PASSWORD or apiKey
_CUE = re.compile(
    r"(?i:pass(?:word|wd|phrase|code)|secret|credential|(?:recovery|backup) code|(?<![a-z])"
    r"(?:(?<=[_-])pass|pass(?= ?[:=])|pwd?|pin|account"
    r"|creds|otp|(?:api)?keys?|tokens?|auth|bearer|log(?:ged)? ?ins?|sign ?in)(?![a-z]))"
    r"|[a-z](?:Key|Token)\b"
)
_PASSWORD = r"(?:(?<![a-z])(?:pass(?:word|wd|phrase|code)|pin)|_pass)(?![a-z_])"
_WHOSE = r"(?:\ (?:for|of)\ [^\n.,;]{1,40}?)?"
_IS = r"(?:\ is(?:\ now)?|\ was|\ to|\**[:=]|`?\ *\|)"
# What follows these is the credential, whatever it looks like.
_NAMED = rf"""(?ix)(?:
        {_PASSWORD}{_WHOSE}{_IS}?[\ *]{{1,8}}(?=[`"'“])
      | \b(?:secret|token|(?:api|access|secret)\ key){_WHOSE}(?:\ is|\**:)[\ *]{{1,8}}(?=[`"'“])
      | \b(?:redis-cli[^\n]{{0,200}}?\ (?:-a|--pass|auth)|requirepass|identified\ by
            |(?:sshpass|login|mongo\w{{0,8}}|sqlcmd|mosquitto_[ps]ub)[^\n]{{0,200}}?\ -p)\ ?
      | \ --?(?:[a-z]{{1,12}}-){{0,2}}(?:pass(?:word|wd|phrase)?|secret|token|api-?key)[\ =]
      | \b(?:curl|wget|http)\ (?:[^\n]{{0,200}}?\ )?(?:-u|--user|-a)\ ?["']?[\w.@-]{{1,64}}:
      | \b\w{{1,64}}:(?=[^\s@]{{1,200}}@(?:tcp|unix)\()
    )(?P<secret>`[^`\n]{{1,200}}`|"[^"\n]{{1,200}}"|'[^'\n]{{1,200}}'|“[^”\n]{{1,200}}”|[^\s`]{{1,200}})"""
# A bare word, or an app password's four, that ends the clause or cell after "password is"
_IN_A_SENTENCE = rf"""(?imx){_PASSWORD}{_WHOSE}{_IS}[\ *]{{1,8}}
    (?P<secret>(?:[a-z]{{4}}\ ){{3}}[a-z]{{4}}|[^\s`|*]{{3,200}}?)(?=\.?[\ *]*(?:$|\|)|[.,;]\ )"""
_NO_PASSWORD = (
    r"(?i)[a-z]+(?:ed|ing|able)|optional|wrong|empty|blank|(?:in)?valid|(?:in)?correct|set|reset"
    r"|unset|gone|safe|weak|strong|none|there|fine|yes|done|value|description|status|role|notes?"
)
_REFERENCE = r"\$?\{?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\}?|\$[A-Z]+|\$\(.*|<.*>|--?[a-z-]+|[\w.]+\(\)"
_FILE = r"(?:~|\.{0,2})/.*|\.[a-z.]+|[\w./-]+\.(?:env|txt|json|ya?ml|toml|ini|cfg|conf|py|[jt]s|md)"
_SPEAKS_OF_COMMITS = r"(?i)commit|push|merge|revert|\bsha\b|\bfix|cherry|\b(?:in|at) `?[0-9a-f]{7}"
_TOKEN = re.compile(r"""[^\s`"'“”|<>()\[\]{},;]{4,}""")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_WORD = re.compile(r"(?=.*[aeiouy])[A-Za-z][a-z]{2,}|(?i:a[st]|by|db|i[dfnst]|o[fnr]|to|u[ip])")
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{7}|[B-DF-HJ-NP-TV-XZ]{9}")
_COMMIT = re.compile(r"(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?:\.{2,3}[0-9a-f]{7,40})?")
_NUMBER = re.compile(r"[v#~+-]?[0-9]+(?:[.:,/T-][0-9]+)*(?:[a-zA-Z%]{1,3}[0-9]?|-[a-z]+)?")
# Names with digits that are common where credentials are spoken of: OAuth2, D-12, react@18.3
_TERM = (
    r"(?i:oauth|argon|sha|base|utf|aes|pbkdf|python|[a-z]{1,2})-?[0-9][0-9._]*[a-z]{0,2}"
    r"|[A-Z]{2,10}-[0-9]+|[a-z-]+@[0-9.]+|[A-Za-z]+[0-9][A-Z][a-z]{3,}|[a-z0-9]+(?:_[a-z0-9]+){2,}"
)
_PATH = re.compile(r"(?:~|\.{0,2})/.*|\.[a-z.]+|.*\.[a-z]{1,5}(?::[0-9:-]+|::\w+)?|.*/")


def without_credentials(text: str) -> str:
    text = scrub(text).text
    # Most messages speak of none, and should not pay for compiling these patterns.
    if _CUE.search(text) or any(sign in text.lower() for sign in (" -", "identified", "pass", "@")):
        text = re.sub(_NAMED, lambda match: _redacted(match, unless=_is_a_reference), text)
        text = re.sub(_IN_A_SENTENCE, lambda match: _redacted(match, unless=_is_no_password), text)
    lines = []
    is_announced = False  # by a line before, such as "Your new key:" or a table's head
    follows_a_cue = False
    secret_columns: list[int] = []
    for line in text.split("\n"):
        line, secret_columns = _without_secret_cells(line, secret_columns)
        has_a_cue = bool(_CUE.search(line))
        stands_alone = len(line.split()) == 1 and follows_a_cue
        is_near_a_cue = has_a_cue or is_announced or stands_alone
        lines.append(_without_random_tokens(line, is_near_a_cue=is_near_a_cue))
        if line.strip():
            goes_on = is_announced and line.lstrip().startswith(("-", "*", "|"))
            is_announced = goes_on or (has_a_cue and line.rstrip("* ").endswith((":", "|", " is")))
            follows_a_cue = has_a_cue
    return "\n".join(lines)


def _redacted(match: re.Match[str], *, unless: Callable[[str], bool]) -> str:
    value = match["secret"].strip("`\"'“”")
    if REDACTED in match["secret"] or unless(value):
        return match[0]
    return match.string[match.start() : match.start("secret")] + REDACTED


def _is_a_reference(value: str) -> bool:
    """Return whether the value says where the credential is, as `DB_PASSWORD` and `.env` do."""
    return bool(re.fullmatch(_REFERENCE, value) or re.fullmatch(_FILE, value))


def _is_no_password(value: str) -> bool:
    return _is_a_reference(value) or bool(re.fullmatch(_NO_PASSWORD, value))


def _without_secret_cells(line: str, columns: list[int]) -> tuple[str, list[int]]:
    """Return a table's row, and the columns whose head says that they hold passwords."""
    cells = line.split("|")
    if len(cells) < 3:
        return line, []
    if not columns:
        head = r"(?i)[ *]*(?:[a-z]+ )?(?:pass(?:word|phrase)?|secret|pin)[ *]*"
        return line, [column for column, cell in enumerate(cells) if re.fullmatch(head, cell)]
    for column in [column for column in columns if column < len(cells)]:
        value = cells[column].strip(" `*:-")
        cells[column] = f" {REDACTED} " if value and not _is_a_reference(value) else cells[column]
    return "|".join(cells), columns


def _without_random_tokens(line: str, *, is_near_a_cue: bool) -> str:
    def judged(match: re.Match[str]) -> str:
        token = match[0].strip(".:*_?")
        is_a_commit = _COMMIT.fullmatch(token) and (
            not is_near_a_cue or re.search(_SPEAKS_OF_COMMITS, line[:2000])
        )
        if is_a_commit or not _is_suspect(token, is_near_a_cue=is_near_a_cue):
            return match[0]
        name, equals, value = token.partition("=")
        is_assigned = value.strip("=") and name.isidentifier()
        return match[0].replace(token, f"{name}{equals}{REDACTED}" if is_assigned else REDACTED)

    return _TOKEN.sub(judged, line)


def _is_suspect(token: str, *, is_near_a_cue: bool) -> bool:
    if _NUMBER.fullmatch(token):
        return is_near_a_cue and token.isdigit() and len(token) >= 6
    pieces = [piece for piece in re.split(r"[/\\._:=#@?&-]+", token) if piece]
    if "/" in token or _PATH.fullmatch(token):  # a commit or a build's hash may be part of it
        pieces = [piece for piece in pieces if not _COMMIT.fullmatch(piece)]
        is_near_a_cue = False
    if any(map(_is_random, pieces)):
        return True
    if not is_near_a_cue or len(token) < 6 or re.fullmatch(_REFERENCE, token):
        return False
    has_a_symbol = bool(re.search(r"[$%^&*]|!\w|\w[@#]\w+$", token))
    has_both = re.search(r"[A-Za-z]", token) and re.search(r"[0-9]", token)
    return bool(has_a_symbol or has_both) and not re.fullmatch(_TERM, token)


def _is_random(piece: str) -> bool:
    """Tell a generated string, which falls into scraps of a letter or two, from a name."""
    if len(piece) < 8 or piece.isdigit() or not piece.isascii():
        return False
    is_hexadecimal = len(piece) >= 13 and re.fullmatch(r"[0-9a-fA-F]+", piece)
    is_unspeakable = len(piece) >= 16 and _UNSPEAKABLE.search(piece)
    parts = _PART.findall(piece)
    scraps = [part for part in parts if not _WORD.fullmatch(part)]
    is_in_scraps = len(scraps) >= 3 and sum(map(len, scraps)) > 0.4 * len(piece)
    return bool(is_hexadecimal or is_unspeakable or is_in_scraps)
