"""The ways an action says no. The pages, REST and MCP each answer with them in their own form."""


class Refusal(Exception):
    """Nothing was changed. The message names the cause and is safe to show to the caller."""

    status = 400

    def __init__(self, message: str, *, to_programs: str = "") -> None:
        """`to_programs` is advice about arguments or tools, which a page leaves out."""
        super().__init__(f"{message} {to_programs}".strip())
        self.cause = message


class Invalid(Refusal):
    def __init__(self, message: str, *, field: str | None = None, to_programs: str = "") -> None:
        super().__init__(message, to_programs=to_programs)
        self.field = field


class Forbidden(Refusal):
    status = 403


class ReadOnly(Forbidden):
    """An OAuth grant lacks the scope `write`, which its client can ask its person for."""


class NotFound(Refusal):
    """The thing does not exist, or the caller may not see it: existence must not leak."""

    status = 404


class OverLimit(Refusal):
    status = 429

    def __init__(self, message: str, *, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Conflict(Refusal):
    """The caller acted on a state that has since changed."""

    status = 409


class Erased(Conflict):
    """A person erased this text, and it may not come back."""


class Unavailable(Refusal):
    """Something that Hark depends on does not answer."""

    status = 503


class Unwritable(Exception):
    """A file cannot take Hark's text without risk to its other content."""
