"""The forms that write or judge a record. Their fields follow from `records.fields`."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from django import forms
from django.http import QueryDict

from hark.common import limits
from hark.server.records.field_types import Field
from hark.server.records.fields import FIELDS, QUICK_EDIT, Content
from hark.server.records.kinds import PLAN_LISTS, Kind
from hark.server.records.writing.shown import Shown
from hark.server.web import diff
from hark.server.web.forms import Form, Lines, Names


def read_shown(
    posted: Mapping[str, Any], revision: int, *, awaited_a_verdict: bool = False
) -> Shown:
    """Read from a page's hidden inputs what it showed to the person."""
    return Shown(
        revision,
        awaited_a_verdict=awaited_a_verdict,
        was_in_force="in_force" in posted,
        had_a_request="asked" in posted,
        beside=posted.get("beside", "").split(),
        text_digest=posted.get("digest"),
    )


_UP_FRONT = {
    "Rules": ("title", "rationale", "scope_paths"),
    "Plan": ("title", "body", "scope_paths"),
    "Activity": tuple(name for name in FIELDS if name not in ("keywords", "scope_area")),
}


class RecordForm(Form):
    """It has the fields that suit a kind, and any that have text. Others keep their values."""

    base_revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any, kind: Kind, base: Content, base_revision: int | None) -> None:
        super().__init__(data, initial={**base.values(), "base_revision": base_revision})
        self.base = base
        self.kind = kind
        self.fields |= {
            name: _form_field(field)
            for name, field in FIELDS.items()
            if field.is_editable
            if kind.name in field.kinds or name in base.given() or self.data.get(name)
        }
        self.up_front = [*_UP_FRONT[kind.page], "steps", *(["body"] * (kind.name == "skill"))]
        if kind.is_rule:
            self.fields["title"].label = "The rule"
        elif kind.name == "feature":
            self.fields[
                "body"
            ].help_text = "Lines such as “- [ ] Write the tests” become its steps."
        if kind.name in ("spark", "preference", "note"):
            self.fields["title"].help_text = ""

    def shown_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if not self._is_folded(field)]

    def folded_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if self._is_folded(field)]

    def _is_folded(self, field: forms.BoundField) -> bool:
        """Only an empty field is folded away, so that nobody saves text that they have not seen."""
        return not (field.name in self.up_front or field.value() or field.errors)

    @classmethod
    def for_another_kind(cls, typed: QueryDict, kind: Kind) -> "RecordForm":
        """Return a new record's form, filled with what was typed on that of another kind."""
        texts: dict[str, Any] = {
            name: typed[name]
            for name, field in FIELDS.items()
            if field.is_editable and not field.choices and typed.get(name)
        }
        return cls(None, kind, Content(**texts), None)

    @property
    def kept(self) -> list[tuple[Field, str]]:
        """The fields that are saved with the form and have no box in it, other than the checks."""
        return diff.field_texts(self.base, without={*self.fields, "checks"})

    def offer_repositories(self, names: list[str]) -> None:
        if "scope_repos" in self.fields and len(names) > 1:
            self.fields["scope_repos"].help_text += f" This project has {', '.join(names)}."
        elif not (self.base.scope_repos or self.data.get("scope_repos")):
            self.fields.pop("scope_repos", None)

    def offer_steps(self, steps: list[str]) -> None:
        help_text = "One a line. Accepting the handoff puts them there."
        self.fields["steps"] = Lines(label="Steps for the plan", initial=steps, help_text=help_text)

    @property
    def content(self) -> Content:
        typed = {name: value for name, value in self.cleaned_data.items() if name in FIELDS}
        return replace(self.base, **typed)

    def typed_over(self, old: Content) -> dict[str, Any]:
        """Return the fields whose sent value differs from the text that the form began with."""
        typed = self.content.values()
        return {
            name: typed[name]
            for name in self.fields.keys() & FIELDS.keys()
            if _as_stored(typed[name]) != _as_stored(getattr(old, name))
        }


class PlanItemForm(Form):
    """One line that is typed into a list of the plan."""

    kind = forms.ChoiceField(choices=[(name, name) for name in (*PLAN_LISTS, "spark")])
    title = forms.CharField(required=False)
    parent = forms.CharField(required=False)


def _as_stored(value: object) -> object:
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value


def _form_field(field: Field) -> forms.Field:
    texts: dict[str, Any] = {"label": field.label, "help_text": field.help}
    if field.is_list:
        return Names(**texts) if field.holds_names else Lines(**texts)
    if field.choices:
        choices = {choice: choice.replace("_", " ").capitalize() for choice in field.choices}
        return forms.ChoiceField(choices=choices, required=False, **texts)
    if field.type == date | None:
        return forms.DateField(required=False, widget=forms.DateInput({"type": "date"}), **texts)
    if field.is_one_line:
        box = forms.Textarea({"rows": field.rows}) if field.rows > 1 else None
        return forms.CharField(
            required=field.name == "title", max_length=field.limit, widget=box, **texts
        )
    widget = forms.Textarea({"rows": field.rows})
    return forms.CharField(required=False, widget=widget, strip=False, **texts)


class VerdictForm(Form):
    revision = forms.IntegerField(min_value=1, max_value=10**9)
    reason = forms.CharField(required=False)
    comment = forms.CharField(required=False)
    path = forms.CharField(required=False)
    review_by = forms.DateField(required=False)
    # A ref and its revision
    replacing = forms.RegexField(r"^(WS-)?[A-Z]+-[0-9]{1,9}/[0-9]{1,9}$", required=False)
    lesson = forms.IntegerField(required=False)
    next_steps = forms.TypedMultipleChoiceField(
        coerce=int, choices=[(step, step) for step in range(limits.LIST_ITEMS)], required=False
    )
    feature_status = forms.CharField(required=False)
    done = forms.BooleanField(required=False)  # of a plan item, as against dropped
    lift = forms.BooleanField(required=False)  # a pin or a snooze

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        self.fields |= {
            name: forms.CharField(required=False, strip=False)
            for name in QUICK_EDIT
            if name in data
        }

    def cleaned_or_refused(self) -> dict[str, Any]:
        data = super().cleaned_or_refused()
        return {**data, "shown": read_shown(self.data, data["revision"])}
