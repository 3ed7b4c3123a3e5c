"""What a repository says about itself: enough to propose a project for it."""

import re
import subprocess
import tomllib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hark.common.files import read_json, read_text
from hark.common.formats.code_blocks import without_code_blocks
from hark.common.formats.working_tree import WorkingTree
from hark.common.text.plain import excerpt
from hark.common.text.remotes import remote_name

_READMES = ("readme.md", "readme.rst", "readme.adoc", "readme.txt", "readme")
_TEST_COMMANDS = [
    ("Makefile", r"(?m)^test *:", "make test"),
    ("package.json", r'"test"\s*:\s*"(?!echo)', "npm test"),
    ("pyproject.toml", r"pytest", "pytest"),
    ("Cargo.toml", r"\[", "cargo test"),
    ("go.mod", r"module", "go test ./..."),
]
_BY_LOCK_FILE = {
    **dict.fromkeys(["bun.lock", "bun.lockb"], ("npm test", "bun run test")),
    "pnpm-lock.yaml": ("npm test", "pnpm test"),
    "yarn.lock": ("npm test", "yarn test"),
    "uv.lock": ("pytest", "uv run pytest"),
    "poetry.lock": ("pytest", "poetry run pytest"),
}
_NAMES_A_TEST_COMMAND = re.compile(
    r"\b(?:(?:make|p?npm|yarn|bun|cargo|go|deno|just)(?: run)? test|pytest|vitest|jest|tox)\b"
)


def git(folder: Path, *arguments: str) -> str:
    with suppress(OSError):
        result = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
        return result.stdout.decode(errors="replace").strip()
    return ""


def working_tree(root: Path) -> WorkingTree:
    return WorkingTree(root, partial(git, root))


def remote_of(root: Path) -> str:
    """Return the main remote as `host/owner/name`, without the credentials of its URL."""
    names = git(root, "remote").split()
    name = "origin" if "origin" in names else next(iter(names), None)
    return remote_name(git(root, "remote", "get-url", "--", name)) if name else ""


def outline(root: Path) -> dict[str, Any]:
    """Return the arguments of `propose_venture_from_project`."""
    manifest = _manifest(root)
    name, description = (manifest.get(key) for key in ("name", "description"))
    return {
        "name": excerpt(name if isinstance(name, str) and name.strip() else root.name, 100),
        "summary": excerpt(description if isinstance(description, str) else "", 600)
        or excerpt(_first_paragraph(root), 600),
        "repo": remote_of(root),
        "conventions": [f"Run the tests with {command}" for command in _test_commands(root)[:1]],
    }


def _test_commands(root: Path) -> list[str]:
    """Return the likely test commands, or none if the agents' instructions already name one."""
    instructions = " ".join(_read(root / name) for name in ("AGENTS.md", "CLAUDE.md"))
    if _NAMES_A_TEST_COMMAND.search(instructions):
        return []
    commands = [run for name, sign, run in _TEST_COMMANDS if re.search(sign, _read(root / name))]
    for lock_file, (usual, specific) in _BY_LOCK_FILE.items():
        if (root / lock_file).exists():
            commands = [specific if command == usual else command for command in commands]
    return commands


def _manifest(root: Path) -> dict[str, Any]:
    for name, table in [("pyproject.toml", "project"), ("Cargo.toml", "package")]:
        with suppress(tomllib.TOMLDecodeError):
            if isinstance(manifest := tomllib.loads(_read(root / name)).get(table), dict):
                return manifest
    return read_json(str(root / "package.json"))


def _first_paragraph(root: Path) -> str:
    files = {path.name.lower(): path for path in root.iterdir()}
    text = next((_read(files[name]) for name in _READMES if name in files), "")
    text = without_code_blocks("\n".join(text[:20_000].splitlines()))
    text = re.sub(r"(?m)^[ \t]*(?:#|= ).*$|^.+\n[=~-]{3,}[ \t]*$", "", text)
    for paragraph in re.split(r"\n\s*\n", text):
        # Badges, markup and directives do not start with a letter.
        if re.match(r"[*_>\s]*[^\W\d]", paragraph) and len(paragraph.strip()) > 15:
            without_links = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", paragraph)
            return without_links.replace("**", "").strip("> \n")
    return ""


def _read(path: Path) -> str:
    # A clone could link its README to any file on this machine.
    return "" if path.is_symlink() else read_text(str(path))
