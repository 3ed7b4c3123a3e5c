import json
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from hark.client.cli.importing import import_files

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())["case"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_dry_run_reads(case, tmp_path, monkeypatch):
    for name, text in case["files"].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    options = ["--as", case["as"]] if "as" in case else []
    result = CliRunner().invoke(import_files, [".", "--dry-run", "--json", *options])
    items = json.loads(result.stdout)["items"]
    assert len(items) == len(case["records"]), items
    for item, record in zip(items, case["records"], strict=True):
        for key, value in record.items():
            if key.endswith("_has"):
                assert value in str(item.get(key.removesuffix("_has"))), item
            else:
                assert (item.get(key) or type(value)()) == value, item
