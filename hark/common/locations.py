"""Where the server is by default. The client side needs this too, so it loads no Django."""

import os
from pathlib import Path

import platformdirs

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 4275


def data_folder() -> Path:
    given = os.environ.get("HARK_DATA_DIR", "").strip()
    return (
        Path(given or platformdirs.user_data_dir("hark", appauthor=False)).expanduser().absolute()
    )
