"""A release's own programs, taken from git."""

import subprocess
import sys
import tomllib
from pathlib import Path

COMMITS = {
    "0.1": "5ca11d880a0a54bc5ca75640ea8429d920191acd",
    "0.2": "516cc2e62ec28ecdb4aff1201ccb8fd4ea889fd6",
}


def unpack(release, folder):
    """Put the release's source in the folder, and return the folder of its programs."""
    root = Path(__file__).parents[2]
    tree = subprocess.check_output(["git", "-C", root, "archive", COMMITS[release]])
    programs = folder / "bin"
    programs.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", folder], input=tree, check=True)
    scripts = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["scripts"]
    for name, entry_point in scripts.items():
        module, function = entry_point.split(":")
        lines = [
            f"#!{sys.executable}",
            "import os, sys",
            f"os.environ['PYTHONPATH'] = sys.path[0] = {str(folder)!r}",
            f"from {module} import {function}",
            "if __name__ == '__main__':",
            f"    sys.exit({function}())",
        ]
        (programs / name).write_text("\n".join(lines))
        (programs / name).chmod(0o755)
    return programs
