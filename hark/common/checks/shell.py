"""Find the simple commands in a shell script, as a shell would."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
_PLAIN_WORDS = r"[\w./:@+, -]*"


class Command(NamedTuple):
    written: list[str]  # its words and redirections, as they were typed
    words: list[str]  # as the program gets them, without quotes. Variables stay as typed
    stdin: str = ""  # a here-document or here-string

    def without(self, start: int, stop: int) -> "Command":
        written, words = ([*each[:start], *each[stop:]] for each in (self.written, self.words))
        return Command(written, words, self.stdin)


def commands_in(script: str) -> Iterator[Command]:
    """In order, at any depth: in loops, conditions, functions and substitutions too."""
    if re.fullmatch(_PLAIN_WORDS, script):
        yield from [Command(script.split(), script.split())] if script.strip() else []
        return
    # Loading the parser takes as long as the rest of a hook.
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    source = script.replace("\r\n", "\n").replace("\\\n", "").encode(errors="replace")
    waiting: list[tuple[Node, list[Node]]] = [(parser.parse(source).root_node, [])]
    while waiting:
        node, redirections = waiting.pop()
        children = node.named_children
        if node.type in _COMMANDS:
            yield _command(node, redirections)
        # The grammar hangs a redirection on a whole list, where a shell means its last command.
        heir = None
        if node.type == "redirected_statement":
            heir = node.child_by_field_name("body")
            redirections = [child for child in children if child != heir]
        elif node.type in ("list", "pipeline") and children:
            heir = children[-1]
        waiting += [(child, redirections if child == heir else []) for child in reversed(children)]


def _command(node: "Node", redirections: list["Node"]) -> Command:
    parts = [*node.children, *redirections]
    inputs = [part for part in parts if part.type in ("heredoc_redirect", "herestring_redirect")]
    bodies = [
        _unquoted(child)
        for redirection in inputs
        for child in redirection.named_children
        if child.type == "heredoc_body" or redirection.type == "herestring_redirect"
    ]
    parts = [part for part in parts if part not in inputs and _text(part)]
    return Command(list(map(_text, parts)), list(map(_unquoted, parts)), "\n".join(bodies))


def _unquoted(node: "Node") -> str:
    text = _text(node)
    match node.type:
        case "command_name" | "concatenation":
            return "".join(map(_unquoted, node.children))
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1].replace("\\n", "\n")
        case "string":
            return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
        case "word":
            return re.sub(r"\\(.)", r"\1", text)
    return text


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
