"""Count the words of commit messages: `python -m benchmarks.common_words REPOSITORY...`.

It prints `hark/common/text/common_words.txt`. That file was made from these public repositories:
AntennaPod/AntennaPod, BookStackApp/BookStack, BurntSushi/ripgrep, cli/cli, excalidraw/excalidraw,
expressjs/express, gin-gonic/gin, healthchecks/healthchecks, jellyfin/jellyfin,
louislam/uptime-kuma, pallets/flask and umami-software/umami.
"""

import re
import subprocess
import sys
import textwrap
from collections import Counter, defaultdict
from statistics import mean

from hark.common.text.words import terms

COMMITS = 12_000
PER_TERMS = 20_000
_NO_PROSE = re.compile(r"\s*[\w-]+-by:|.*https?://", re.IGNORECASE)


def rates(repository):
    command = ["git", "-C", repository, "log", "--no-merges", f"-n{COMMITS}", "--format=%B%x00"]
    messages = subprocess.check_output(command, text=True, errors="replace").split("\0")
    by_people = [text for text in messages if not re.search("dependabot|renovate", text)]
    lines = {line.strip() for text in by_people for line in text.splitlines()}
    counts = Counter(t for line in lines if not _NO_PROSE.match(line) for t in set(terms(line)))
    total = counts.total()
    return {term: count * PER_TERMS / total for term, count in counts.items()}


def main(repositories):
    tables = [rates(repository) for repository in repositories]
    by_count = defaultdict(list)
    for term in sorted(filter(str.isalpha, set().union(*tables))):
        # Without the two that use it most, a project's own name does not count as common.
        rate = mean(sorted(table.get(term, 0) for table in tables)[:-2])
        if rate >= 0.5:
            by_count[int(float(f"{max(rate, 1):.1g}"))].append(term)
    for count, words in sorted(by_count.items(), reverse=True):
        for line in textwrap.wrap(" ".join(words), 95):
            print(count, line)


if __name__ == "__main__":
    main(sys.argv[1:])
