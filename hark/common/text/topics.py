"""Link a task's words to a title that names their topic, as "provision" to "Terraform"."""

import os
from functools import cache, lru_cache

from hark.common.files import read_text
from hark.common.text.words import terms


@lru_cache(maxsize=4096)
def names_for(term: str) -> frozenset[str]:
    """Return the other terms that name a topic on which a task may use this one."""
    # A hook has no time to stem every line. A stem begins its word, but for a last "y".
    beginning = f" {term.removesuffix('i')}"
    likely = (line for line in _lines() if beginning in line)
    names = (line.partition(":")[0] for line in likely if term in terms(line))
    return frozenset(terms(" ".join(names))) - {term}


@cache
def _lines() -> list[str]:
    table = read_text(os.path.join(os.path.dirname(__file__), "topics.txt"))
    return [f" {line}" for line in table.splitlines() if not line.startswith("#")]
