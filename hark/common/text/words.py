"""Turn text into search terms. The index stores these, so every database sees the same words."""

import re
from functools import lru_cache

from hark.common.text.plain import normal_form

MAX_TERM_LENGTH = 40

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han, Hangul
_LETTER = rf"[^\W_{_UNSPACED}]"
# Vowel signs, which to `re` are no letters: of Hebrew, Arabic, Indic scripts, Burmese and Khmer
_MARK = (
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
    "\u102b-\u103e\u17b6-\u17d3]"
)
_SYMBOL = r"(\+\+(?![+a-zA-Z])|#(?![#\w]))?"
_ANY_WORD = rf"([{_UNSPACED}]+)|({_LETTER}+(?:{_MARK}+{_LETTER}*)*){_SYMBOL}"
_ASCII_WORD = rf"()([a-zA-Z0-9]+){_SYMBOL}"
_SYMBOL_NAMES = {"++": "plusplus", "#": "sharp"}  # the index holds only letters and digits
_ACCENT = re.compile("[\u0300-\u036f]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_SUFFIXES = ("ation", "ating", "ated", "ate", "ment", "ing", "ion", "ed", "ly")

_STOP_WORDS = frozenset(
    """
    about after again all also an and any are as at be because been before being both but by can
    could did do does don each for from had has have he her here his how if in instead into is it
    its just may me more most must my no nor not now of off on once only or other our out over own
    same shall she should so some such than that the their them then there these they this those
    through to too under until up us use used uses using very via was we were what when where which
    while who why will with would you your
    au aux avec ce ces cette dans de du elle en est et il ils la le les mais ne nous ou par pas pour
    qu que qui sont sur un une
    auch auf aus bei das dass dem der des ein eine einen einer fur im ist nicht oder sich sind und
    von werden wir wird zu zum zur
    """.split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    """Return the stemmed words of the text, in order, without accents or stop words."""
    stems: list[str] = []
    for unspaced, word, symbol in _words(_without_accents(text)):
        if unspaced:
            stems += [unspaced[start : start + 2] for start in range(max(1, len(unspaced) - 1))]
        else:
            stems += _terms_of_word(word[:MAX_TERM_LENGTH])
        if symbol:  # as in C++ and F#
            stems.append(word[:MAX_TERM_LENGTH].casefold() + _SYMBOL_NAMES[symbol])
    return stems


def spellings(text: str) -> dict[str, str]:
    """Map each term to the word that it came from, or to that part of a camel-case word."""
    parts = []
    for unspaced, word, symbol in _words(text):
        parts += [*_CAMEL_HUMP.split(word), word + symbol, unspaced]
    spelled: dict[str, str] = {}
    for part in dict.fromkeys(parts):
        for term in terms(part):
            spelled.setdefault(term, part)
    return spelled


def lone_characters(text: str) -> list[str]:
    """Return the single characters of a script without spaces, which the index holds in pairs."""
    return [unspaced for unspaced, *_ in _words(text) if len(unspaced) == 1]


def name_parts(name: str) -> list[str]:
    """Return a name's words, unstemmed: `BillingService` and `billing_service` have the same."""
    words = re.findall(r"[^\W_]+[+#]*", _without_accents(name))
    return [part.casefold() for word in words for part in _CAMEL_HUMP.split(word)]


def option_named(alternative: str) -> str:
    """Return the option without its explanation: the "Adyen" of "Adyen: higher fees"."""
    return re.split(r"[:(,;\u2013\u2014]| - | because | since | as ", alternative, maxsplit=1)[0]


@lru_cache(maxsize=4096)
def option_terms(alternative: str) -> list[str]:
    return terms(option_named(alternative))


def _words(text: str) -> list[tuple[str, str, str]]:
    """Return for each word its text without spaces, or else its letters and any symbol."""
    # Compiling the pattern for every script would take a hook milliseconds.
    return re.findall(_ASCII_WORD if text.isascii() else _ANY_WORD, text)


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return normal_form("NFC", _ACCENT.sub("", normal_form("NFKD", text)))


@lru_cache(maxsize=50_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    parts = _CAMEL_HUMP.split(word)
    # `GitHub` is found as `github`, and `retryCount` as `retry_count`.
    forms = [part.casefold() for part in ([word, *parts] if len(parts) > 1 else parts)]
    return tuple(stem(part) for part in forms if len(part) > 1 and part not in _STOP_WORDS)


def stem(word: str) -> str:
    """Strip common English endings: enough for `retries`, `retried` and `retry` to meet."""
    if len(word) <= 3 or not word.isalpha():
        return word
    if word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    for suffix in _SUFFIXES if word.endswith(_SUFFIXES) else ():
        rest = word.removesuffix(suffix)
        if rest != word and len(rest) >= (3 if suffix in ("ing", "ed") else 4):
            word = rest
            break
    if len(word) > 3:
        word = word.removesuffix("e")
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:-1] + "i" if word.endswith("y") and len(word) > 3 else word
