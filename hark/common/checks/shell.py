"""Find the simple commands in a shell script, as a shell would."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
MAX_REPAIRS = 20
_HEREDOC = (
    rb"""(?<!<)<<-?[ \t]*['"\\]?(\w{1,50})['"]?([^\n]{0,1000}\n)(?s:.{0,20000}?)(?m:^\t*\1$)"""
)
_PLAIN_WORDS = r"[\w./:@+, -]*"


class Command(NamedTuple):
    written: list[str]  # its words and redirections, as they were typed
    words: list[str]  # as the program gets them, without quotes. Variables stay as typed
    stdin: str = ""  # a here-document or here-string

    def without(self, start: int, stop: int) -> "Command":
        written = self.written[:start] + self.written[stop:]
        return Command(written, self.words[:start] + self.words[stop:], self.stdin)


def commands_in(script: str) -> Iterator[Command]:
    """Yield the commands in order, also those in loops, conditions, functions and substitutions."""
    if re.fullmatch(_PLAIN_WORDS, script):
        if words := script.split():
            yield Command(words, words)
        return
    waiting: list[tuple[Node, list[Node]]] = [(_parsed(script), [])]
    while waiting:
        node, redirections = waiting.pop()
        children = node.named_children
        if node.type in _COMMANDS:
            yield _command(node, redirections)
        # The grammar hangs a redirection on a whole list, where a shell means its last command.
        target = None
        if node.type == "redirected_statement":
            target = node.child_by_field_name("body")
            redirections = [child for child in children if child != target]
        elif node.type in ("list", "pipeline") and children:
            target = children[-1]
        waiting += [
            (child, redirections if child == target else []) for child in reversed(children)
        ]


def _parsed(script: str) -> "Node":
    # Loading the parser takes as long as the rest of a hook.
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    source = script.replace("\r\n", "\n").encode(errors="replace")
    root = parser.parse(source).root_node
    if root.has_error and b"<<" in source:  # the grammar allows little after `<<WORD` on its line
        source = re.sub(_HEREDOC, rb"\2", source)
        root = parser.parse(source).root_node
    # After a long pipeline, the grammar may read on into the next line.
    for _ in range(MAX_REPAIRS):
        if not (ends := sorted(set(_missed_line_ends(root, source)), reverse=True)):
            break
        for end in ends:
            source = source[:end] + b";" + source[end:]
        root = parser.parse(source).root_node
    return root


def _missed_line_ends(root: "Node", source: bytes) -> Iterator[int]:
    waiting = [root] if b"\n" in source else []
    while waiting:
        node = waiting.pop()
        parts = [child for child in node.children if child.type != "comment"]
        waiting += parts
        if node.type in (*_COMMANDS[:3], "file_redirect", "redirected_statement"):
            for one, other in pairwise(parts):
                # The break may be between two words, or have been taken into the second.
                gap = source[one.end_byte : other.start_byte + 1]
                if one.type != "heredoc_redirect" and re.search(rb"#.*\n|(?<!\\)\n", gap):
                    yield one.end_byte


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
    parts.sort(key=lambda part: part.type == "file_redirect")  # one may come before the program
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
