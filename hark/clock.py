"""The released migrations name `hark.clock.now`, and are never edited. Use `hark.lib.clock`."""

from hark.lib.clock import now

__all__ = ["now"]
