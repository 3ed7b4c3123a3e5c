"""Put the packages that need no Django into `hark-record-client`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PARTS = ["__init__.py", "client", "common"]


class ClientPackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        is_an_sdist = (here / "PKG-INFO").exists()
        source = (here if is_an_sdist else here.parent) / "hark"
        build_data["force_include"] |= {str(source / part): f"hark/{part}" for part in PARTS}
