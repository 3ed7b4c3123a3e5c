"""Log what went wrong and where, but never a token or anyone's text."""

import logging
import traceback

from hark.common.text.secrets import scrub

# Other libraries quote what they were sent: payloads, rows, addresses with one-time keys.
_QUOTE_NO_INPUT = (
    "hark",
    "celery",
    "kombu",
    "uvicorn",
    "psycopg.pool",
    "django.security.Disallowed",
)


class DiscreetFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.name.startswith(_QUOTE_NO_INPUT):
            message = scrub(record.getMessage()).text
        elif match := getattr(getattr(record, "request", None), "resolver_match", None):
            message = f"at /{match.route}"
        else:
            message = f"in {record.module}, line {record.lineno}"
        lines = [f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"]
        if record.exc_info and (error := record.exc_info[1]):
            lines += ["Traceback:", "".join(traceback.format_tb(error.__traceback__)).rstrip()]
            lines.append(_describe(error))
        return "\n".join(lines)


def _describe(error: BaseException) -> str:
    """An exception's message may quote a row, so it is kept only for faults of the machine."""
    name = type(error).__name__
    if isinstance(error, OSError) or name in ("OperationalError", "PoolTimeout"):
        return f"{name}: {scrub(str(error).partition(chr(10))[0]).text}"
    return name
