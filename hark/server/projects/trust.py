import enum


class TrustLevel(enum.StrEnum):
    """How much of what agents write takes effect unreviewed. `records.policy` has the table."""

    STRICT = "strict"
    STANDARD = "standard"
    RELAXED = "relaxed"
    AUTOPILOT = "autopilot"
