"""Pull requests and releases, from forges' APIs. A second forge is one module, named here."""

from hark.repos.forges.base import Forge
from hark.repos.forges.github import GitHub

FORGES: dict[str, type[Forge]] = {"github": GitHub}
