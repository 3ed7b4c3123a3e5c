"""A real git repository."""

import os
import subprocess


def git_environment(**variables):
    return {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_NAME": "Test Author" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "author@example.com" for role in ("AUTHOR", "COMMITTER")},
        **variables,
    }


class Repo:
    def __init__(self, path, *options):
        self.path = path
        path.mkdir()
        self.git("init", "--quiet", "--initial-branch=main", *options)
        self.commit("Start the project")

    def git(self, *arguments, check=True, **variables):
        environment = git_environment(**variables)
        command = ["git", "-C", self.path, *arguments]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, check=check)
        return run.stdout.strip()

    def commit(self, subject, file="app.py"):
        (self.path / file).parent.mkdir(parents=True, exist_ok=True)
        with (self.path / file).open("a") as source:
            source.write(f"# {subject}\n")
        self.git("add", file)
        self.git("commit", "--quiet", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def write(self, files):
        """None removes a file."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit_all(self, subject, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def backdate(self):
        """The last commit, as a machine with a slow clock would have made it."""
        self.git("commit", "--amend", "--no-edit", GIT_COMMITTER_DATE="2020-01-01T00:00:00Z")

    def read(self, name):
        return (self.path / name).read_text()
