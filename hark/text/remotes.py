import re

_URL = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?(\w[\w.-]+)(?::\d+(?=/))?[:/]+(.+)", re.IGNORECASE)


def remote_name(url: str) -> str:
    """One spelling for a git remote, as `host/owner/name` and without credentials."""
    match = _URL.fullmatch(url.strip())
    if match is None:
        return ""
    return f"{match[1]}/{re.split('[?#]', match[2])[0].rstrip('/').removesuffix('.git')}".lower()
