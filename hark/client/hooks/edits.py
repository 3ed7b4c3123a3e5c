"""Work out the files as an editing tool would leave them.

Where that cannot be told, patterns are left to the stop.
"""

import os

from hark.client.hooks.context import Context
from hark.client.hooks.event import Edit
from hark.common.checks.changes import UNKNOWN, Change, is_text, plain_text, read_file


def changes_of(context: Context) -> list[Change]:
    before: dict[str, bytes | None] = {}
    after: dict[str, bytes | None] = {}

    def read(name: str) -> bytes | None:
        path = os.path.realpath(os.path.join(context.event.cwd, name))
        if path not in before:
            before[path] = after[path] = read_file(path)
        return after[path]

    def write(name: str, content: bytes | None) -> None:
        read(name)
        after[os.path.realpath(os.path.join(context.event.cwd, name))] = content

    edit = context.event.edit
    if edit.patch:
        from hark.client.hooks.patches import read_patch

        for file in read_patch(edit.patch):
            old = read(file.path)
            write(file.path, _encoded(file.added_text) if file.verb == "add" else None)
            if file.verb == "update" and old is not None:
                new = file.applied_to(plain_text(old)) if is_text(old) else None
                write(file.moved_to or file.path, _encoded(new))
    else:
        for name in edit.paths:
            write(name, _edited(read(name), edit))
    return [
        Change.of(relative, before[path], after[path])
        for path in after
        if (relative := context.checkout.relative(path, ""))
    ]


def _edited(content: bytes | None, edit: Edit) -> bytes | None:
    if edit.deletes:
        return None
    if edit.writes_whole is not None:
        return _encoded(edit.writes_whole)
    creates = bool(edit.replacements) and not edit.replacements[0].old
    if content is None and not creates:
        return None  # the tool will fail
    if not (edit.replacements and is_text(content or b"")):
        return UNKNOWN
    text = plain_text(content or b"")
    for replacement in edit.replacements:
        old = replacement.old.replace("\r\n", "\n")
        occurrences = text.count(old)  # an empty text holds "" once
        if occurrences != 1 and not (old and occurrences and replacement.is_everywhere):
            return UNKNOWN
        text = text.replace(old, replacement.new.replace("\r\n", "\n"))
    return _encoded(text)


def _encoded(text: str | None) -> bytes:
    return UNKNOWN if text is None else text.encode(errors="replace")
