"""Take screenshots of the demo project: the manual's with `make screenshots`, or `--all` pages."""

import re
import sys
import tempfile
from pathlib import Path

from tests.journeys.harness import OWNER, Instance, chromium, sign_in
from tests.journeys.pages import PROJECT, every_page

FOR_THE_MANUAL = {"overview": PROJECT, "review": "/inbox/"}


def take_screenshots(folder, *, of_all):
    with tempfile.TemporaryDirectory() as scratch:
        hark = Instance(Path(scratch), **OWNER)
        with hark.serving("--demo"), hark.signed_in() as http, chromium() as page:
            pages = FOR_THE_MANUAL
            if of_all:
                pages = {
                    re.sub(r"\W+", "-", each)[:60].strip("-") or "home": each
                    for each in every_page(hark, http)
                }
            page.goto(hark.url)
            sign_in(page)
            for name, address in pages.items():
                for suffix, width in {"": 1280, **({"-phone": 375} if of_all else {})}.items():
                    page.set_viewport_size({"width": width, "height": 760})
                    page.goto(hark.url + address)
                    page.screenshot(path=folder / f"{name}{suffix}.png", full_page=of_all)


if __name__ == "__main__":
    take_screenshots(Path(sys.argv[1]), of_all="--all" in sys.argv)
