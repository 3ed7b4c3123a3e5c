"""Take the manual's screenshots from the demo project: `make screenshots`."""

import sys
import tempfile
from pathlib import Path

from tests.journeys.harness import OWNER, Instance, chromium, sign_in


def take_screenshots(folder):
    with tempfile.TemporaryDirectory() as scratch:
        hark = Instance(Path(scratch), **OWNER)
        with hark.serving("--demo"), chromium(viewport={"width": 1280, "height": 720}) as page:
            page.goto(hark.url)
            sign_in(page)
            for name, path in {"overview": "", "review": "review/"}.items():
                page.goto(f"{hark.url}/projects/V-001/{path}")
                page.screenshot(path=folder / f"{name}.png")


if __name__ == "__main__":
    take_screenshots(Path(sys.argv[1]))
