"""Varied text with a natural spread of words, from the docstrings of Python's standard library."""

import ast
import random
import re
import sysconfig
from functools import cache
from pathlib import Path


def docstrings():
    """Real technical prose on other subjects, to fill a large project with."""
    for file in sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py")):
        if not {"test", "tests", "idle_test", "site-packages"} & set(file.parts):
            for node in ast.walk(ast.parse(file.read_bytes())):
                is_documented = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module)
                if is_documented and len(text := ast.get_docstring(node) or "") > 120:
                    yield text


@cache
def _sentences():
    every = (
        each for text in docstrings() for each in re.split(r"(?<=\.) ", " ".join(text.split()))
    )
    return sorted(
        {each for each in every if 30 < len(each) < 160 and each.isascii() and ">>>" not in each}
    )


class Writer:
    """Seeded. Each sentence is spliced from two, so that hardly any comes twice."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def sentence(self):
        one, other = (each.split() for each in self.random.sample(_sentences(), 2))
        return " ".join([*one[: (len(one) + 1) // 2], *other[len(other) // 2 :]])

    def query(self):
        return " ".join([word for word in self.sentence().split() if len(word) > 3][:4] or ["file"])

    def paragraph(self):
        sentences = [self.sentence() for _ in range(self.random.randint(1, 4))]
        return " ".join([*sentences, f"See ticket {self.random.randrange(10**5)}."])
