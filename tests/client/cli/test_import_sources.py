import json
import re

from hark.client.cli.import_sources import files_under, usual_files


def test_a_file_and_a_link_to_it_are_read_once(tmp_path):
    (tmp_path / "AGENTS.md").write_text("Be brief.")
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    assert files_under([tmp_path]) == [tmp_path / "AGENTS.md"]
    assert files_under([tmp_path / "CLAUDE.md"]) == [tmp_path / "CLAUDE.md"]


def test_memory_is_found_from_a_worktree_and_where_settings_point(repo, tmp_path, monkeypatch):
    def note_in(folder):
        folder.mkdir(parents=True)
        (folder / "note.md").write_text("Deploys are slow.")
        return folder / "note.md"

    def point(settings, folder):
        settings.parent.mkdir(exist_ok=True)
        settings.write_text(json.dumps({"autoMemoryDirectory": str(folder)}))

    claude = tmp_path / "claude"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude))
    repo.commit("Begin")
    worktree = tmp_path / "worktree"
    repo.git("worktree", "add", "--quiet", "-b", "other", str(worktree))
    usual = note_in(claude / "projects" / re.sub("[^A-Za-z0-9]", "-", str(repo.path)) / "memory")
    moved = note_in(tmp_path / "elsewhere")
    point(worktree / ".claude/settings.json", moved.parent)  # a clone may not choose what is read
    assert usual_files(worktree) == [usual]
    point(claude / "settings.json", moved.parent)
    assert usual_files(worktree) == [moved]
