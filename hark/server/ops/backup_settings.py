"""A backup takes the tables of optional apps too, even in a shell where they are switched off."""

from hark.settings import *  # noqa: F403
from hark.settings import DATABASES, HARK_OPTIONAL_APPS, INSTALLED_APPS

INSTALLED_APPS = list(dict.fromkeys([*INSTALLED_APPS, *HARK_OPTIONAL_APPS]))

if "pool" in DATABASES["default"]["OPTIONS"]:
    # So that a restore can tell a running Hark's connections from its own
    DATABASES["default"]["OPTIONS"]["application_name"] = "hark backup"
