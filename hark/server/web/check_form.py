"""The form for one check of a rule. `checks.definition` says what is valid."""

from typing import Any

from django import forms

from hark.common.checks.definition import KINDS, PATTERN_KEYS, Check, kind_of, validated_check
from hark.common.errors import Invalid
from hark.server.web.forms import Form, Names

MAX_SAMPLE_LENGTH = 20_000

_CHOICES = {
    "forbid": "No added line may match a pattern",
    "require": "Each new file must match a pattern",
    "protect": "Existing files may not change",
    "forbid_new": "No file may be added",
    "together": "A change needs another beside it",
    "forbid_command": "No shell command may start with a pattern",
}
_FILE_KINDS = [kind for kind in KINDS if kind != "forbid_command"]
_PATTERN_KINDS = [kind for kind in KINDS if kind in PATTERN_KEYS]
# The kinds that use each field. The page hides it for the others, and it is then ignored.
_USED_BY = {
    "pattern": _PATTERN_KINDS,
    "unless": ["forbid", "forbid_command"],
    "anywhere": ["forbid"],
    "together": ["together"],
    "paths": _FILE_KINDS,
    "except_paths": _FILE_KINDS,
    "edit_only": [kind for kind in _FILE_KINDS if kind != "together"],
    "sample_path": _FILE_KINDS,
    "sample": _PATTERN_KINDS,
}


def _code(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.TextInput({"class": "mono", "spellcheck": "false", "autocomplete": "off"})
    return forms.CharField(
        label=label, help_text=help_text, required=False, strip=False, widget=widget
    )


class CheckForm(Form):
    base_revision = forms.IntegerField(widget=forms.HiddenInput, min_value=1, max_value=10**9)
    kind = forms.ChoiceField(label="What must hold", choices=_CHOICES)
    pattern = _code(
        "Pattern", "A regular expression (RE2). For a literal . ( or [, put a \\ before it."
    )
    unless = _code("Unless it also matches")
    anywhere = forms.BooleanField(label="Look in comments too", required=False)
    together = Names(label="One of these must change too", help_text="Globs, one a line.")
    paths = Names(
        label="Paths", help_text="Globs, one a line. Without any: the rule’s paths, or every file."
    )
    except_paths = Names(label="Except")
    edit_only = forms.BooleanField(
        label="Only when an agent edits by hand",
        help_text="For generated files: a command may still change them, and CI lets that pass.",
        required=False,
    )
    message = forms.CharField(help_text="What to do instead. Agents are told this.", required=False)
    sample_path = _code("A file’s path", "Its ending tells what a comment looks like.")
    sample = forms.CharField(
        label="Its text, or a command",
        required=False,
        strip=False,
        max_length=MAX_SAMPLE_LENGTH,
        widget=forms.Textarea({"rows": 6, "class": "mono", "spellcheck": "false"}),
    )

    def __init__(self, data: Any, check: Check, base_revision: int) -> None:
        kind = kind_of(check) or "forbid"
        initial = {"kind": kind, "anywhere": check.get("in") == "anywhere"}
        initial["pattern"] = _on_one_line(check.get(kind, "")) if kind in PATTERN_KEYS else ""
        initial["unless"] = _on_one_line(check.get("unless", ""))
        super().__init__(data, initial={**check, **initial, "base_revision": base_revision})
        for name, kinds in _USED_BY.items():
            self.fields[name].widget.attrs["data-for-kinds"] = " ".join(kinds)

    @property
    def check_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if not field.name.startswith("sample")]

    def check(self) -> Check:
        kind = self.cleaned_data["kind"]
        given = {
            name: value
            for name, value in self.cleaned_data.items()
            if value and kind in _USED_BY.get(name, KINDS)
        }
        values = {str: given.get("pattern", ""), list: given.get("together", []), bool: True}
        check = {kind: values[KINDS[kind][0]]}
        if not check[kind]:
            raise Invalid(
                "This field is required.", field="pattern" if kind in PATTERN_KEYS else kind
            )
        if "anywhere" in given:
            check["in"] = "anywhere"
        names = ("unless", "paths", "except_paths", "edit_only", "message")
        check |= {name: given[name] for name in names if name in given}
        try:
            return validated_check(check)
        except Invalid as fault:
            fault.field = "pattern" if fault.field in _PATTERN_KINDS else fault.field
            raise


def _on_one_line(pattern: str) -> str:
    return pattern.replace("\n", r"\n").replace("\r", r"\r")
