"""Forms parse what a person typed. Rules about the values live in the actions."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.forms.renderers import TemplatesSetting

from hark.common import limits
from hark.common.errors import Conflict, Invalid
from hark.common.text.globs import split_list
from hark.server.accounts.models import Membership, Role
from hark.server.core import clock
from hark.server.projects.trust import TrustLevel
from hark.server.repos.agents import AGENTS, offered
from hark.server.repos.forges import FORGES
from hark.server.repos.linking import DEFAULT_EXPORT_BRANCH
from hark.server.repos.models import Repository
from hark.server.web.refusals import for_a_person
from hark.server.web.trust_table import LEVELS
from hark.server.work.models import Harness

_WITHIN_LIMITS = [MinValueValidator(limits.EARLIEST), MaxValueValidator(limits.LATEST)]


class UncutField(forms.BoundField):
    """A browser cuts pasted text to `maxlength` without a word, so only the server has limits."""

    def build_widget_attrs(self, attrs: Any, widget: Any = None) -> dict[str, Any]:
        return {**super().build_widget_attrs(attrs, widget), "maxlength": False}


class Renderer(TemplatesSetting):
    bound_field_class = UncutField
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class Form(forms.Form):
    def full_clean(self) -> None:
        for name, field in self.fields.items():
            if isinstance(field, Names):
                field.stored = self.initial.get(name, ())
        super().full_clean()

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        """Put an action's refusal on the form, so that nothing typed is lost."""
        try:
            yield
        except (Invalid, Conflict) as refusal:
            field = getattr(refusal, "field", None)
            labels = {name: str(self[name].label) for name in self.fields}
            self.add_error(field if field in self.fields else None, for_a_person(refusal, labels))

    def cleaned_or_refused(self) -> dict[str, Any]:
        """Return the data of a form that has no page of its own to show its errors on."""
        for name, errors in self.errors.items():
            raise Invalid(f"“{self[name].label}”: {errors[0]}")
        return self.cleaned_data

    @property
    def status(self) -> int:
        return 400 if self.errors else 200


class Lines(forms.Field):
    """This field takes a list, typed one item a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: object) -> object:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        return [line.strip() for line in (value or "").splitlines() if line.strip()]


class Names(Lines):
    """This field takes paths and the like, also with commas. A stored one is never split."""

    stored: Collection[str] = ()

    def to_python(self, value: str | None) -> list[str]:
        lines = super().to_python(value)
        lists = ([line] if line in self.stored else split_list(line) for line in lines)
        return [name for names in lists for name in names]


class SetupForm(Form):
    name = forms.CharField(
        label="Your name", max_length=100, help_text="Shown beside everything that you accept."
    )
    email = forms.EmailField()
    password = forms.CharField(
        widget=forms.PasswordInput({"autocomplete": "new-password"}), strip=False
    )
    workspace = forms.CharField(label="Team or workspace name", max_length=100, required=False)


class ProjectForm(Form):
    name = forms.CharField(label="Project name")

    def __init__(self, data: Any, memberships: Iterable[Membership], files: Any = None) -> None:
        super().__init__(data, files)
        workspaces = {
            str(membership.workspace_id): membership.workspace.name for membership in memberships
        }
        if len(workspaces) > 1:
            self.fields["workspace"] = forms.TypedChoiceField(choices=workspaces, coerce=UUID)
        else:
            self.fields["workspace"] = forms.UUIDField(
                widget=forms.HiddenInput, initial=next(iter(workspaces), "")
            )


class NameForm(Form):
    name = forms.CharField(max_length=100)


class EmailForm(Form):
    email = forms.EmailField(label="New email address")
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


class ConfirmForm(NameForm):
    location = forms.CharField(
        label="Repository folder",
        required=False,
        help_text="A checkout on the machine that runs Hark. Hark will read its commits, and write "
        ".hark/ and one block of AGENTS.md there. Leave it empty to link none.",
    )


class RestoreForm(ProjectForm):
    archive = forms.FileField(
        help_text="The file that you downloaded from a project’s settings, or with “hark export”."
    )
    name = forms.CharField(
        label="Project name", required=False, help_text="Default: the archive’s."
    )

    field_order = ["archive"]


class EraseForm(Form):
    reason = forms.CharField(
        required=False, help_text="It is kept, so do not repeat the text here."
    )


class SecretForm(Form):
    secret = forms.CharField(
        label="The secret",
        max_length=10_000,
        help_text="Case and spacing do not matter. It is neither stored nor logged.",
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )


class DeleteForm(Form):
    code = forms.CharField(label="Type the project’s code to confirm")


class PreviewForm(Form):
    task = forms.CharField(required=False, max_length=2000)
    paths = Names(help_text="One a line.")
    mode = forms.ChoiceField(
        label="The agent is to",
        choices={"code": "Write code", "plan": "Plan", "qa": "Answer a question"},
        required=False,
    )
    depth = forms.ChoiceField(
        label="Length", choices={"compact": "Usual", "full": "Full"}, required=False
    )
    branch = forms.CharField(required=False, max_length=limits.TITLE)
    agent = forms.ChoiceField(choices=[("", "Any"), *Harness.choices], required=False)

    def __init__(self, data: Any, repos: dict[str, str]) -> None:
        super().__init__(data)
        if len(repos) > 1:
            field = forms.ChoiceField(label="Repository", choices=repos, required=False)
            self.fields["repo"] = field


class MomentField(forms.DateTimeField):
    def __init__(self, **options: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
        super().__init__(required=False, widget=widget, validators=_WITHIN_LIMITS, **options)


def parse_moment(text: str | None) -> datetime | None:
    """Return the moment that a link or a hidden input names, or None if it names none."""
    try:
        moment: datetime | None = MomentField().clean(text)
    except forms.ValidationError:
        return None
    return moment


class PastForm(Form):
    at = MomentField(label="As of")
    since = MomentField(label="Compared with (optional)")

    def clean(self) -> None:
        since = self.cleaned_data.get("since")
        if since and since > (self.cleaned_data.get("at") or clock.now()):
            raise forms.ValidationError("“Compared with” is later than “As of”. Swap them.")


class TimelineForm(Form):
    path = forms.CharField(
        label="File or folder", required=False, widget=forms.TextInput({"placeholder": "billing/"})
    )
    area = forms.CharField(required=False, widget=forms.HiddenInput)
    until = forms.DateField(
        label="Up to",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        validators=[
            MinValueValidator(limits.EARLIEST.date()),
            MaxValueValidator(limits.LATEST.date()),
        ],
    )


class RoleForm(Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.MEMBER.value)


class InvitationForm(RoleForm):
    email = forms.EmailField(required=False, help_text="Optional.")


class TrustForm(Form):
    level = forms.TypedChoiceField(choices=LEVELS, coerce=TrustLevel)


class RepositoryForm(Form):
    location = forms.CharField(
        label="Repository",
        help_text="An https or ssh clone URL. The administrator may also give the full path of a "
        "checkout on the machine that runs Hark.",
    )
    token = forms.CharField(
        label="Access token",
        help_text="For a private https URL, for exports, and for pull requests. It is stored "
        "encrypted and never shown; leave this empty to keep it.",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )
    forge = forms.ChoiceField(
        label="Pull requests and releases",
        choices=[
            ("", f"Only if it is on {' or '.join(forge.public_host for forge in FORGES.values())}"),
            *((name, f"From {forge.label}") for name, forge in FORGES.items()),
        ],
        required=False,
    )
    export = forms.BooleanField(
        label="Export what is in force",
        help_text="Hark writes .hark/DECISIONS.md, .hark/HANDOFF.md and one block of AGENTS.md: "
        "into a folder without a commit, or to a URL as a commit on the branch below.",
        required=False,
    )
    rule_files = forms.MultipleChoiceField(
        label="Also export rule files for",
        help_text="A file for each rule with paths. The agent loads it by itself at a file that "
        "the rule covers, even where it has neither hooks nor MCP.",
        choices=[(name, agent.label) for name, agent in AGENTS.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    export_branch = forms.CharField(
        required=False, widget=forms.TextInput({"placeholder": DEFAULT_EXPORT_BRANCH})
    )

    def __init__(self, data: Any = None, *, key: str = "", **options: Any) -> None:
        super().__init__(data, auto_id=f"id_{key}_%s" if key else "id_%s", **options)
        self.key = key
        self.offered: list[str] = []  # the agents that the repository shows signs of

    @classmethod
    def of(cls, repository: Repository) -> "RepositoryForm":
        names = ("location", "export", "export_branch", "forge") if repository.location else ()
        initial = {"export": True} | {name: getattr(repository, name) for name in names}
        form = cls(key=repository.key, initial=initial | {"rule_files": repository.rule_files})
        form.offered = [AGENTS[name].label for name in offered(repository)]
        return form


class NewRepositoryForm(RepositoryForm):
    name = forms.CharField(
        required=False,
        max_length=40,
        help_text="Such as web. Rules refer to it, so it cannot change. Default: from its address.",
    )
    field_order = ["name"]


class TokenForm(Form):
    name = forms.CharField(help_text="Shown beside what the agent writes, such as Claude Code.")
    project = forms.ChoiceField()
    can_write = forms.BooleanField(
        label="Let it propose and hand off",
        help_text="Without this the token only reads. No token can accept anything.",
        required=False,
    )
    expires_at = forms.DateTimeField(
        label="Expires",
        help_text="At the start of that day. Leave it empty for never.",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        validators=_WITHIN_LIMITS,
    )
    service = forms.CharField(
        help_text="For CI or a bot: a name, such as ci, that is shown as the author in your place. "
        "It gets neither your memory nor your verdicts.",
        required=False,
        max_length=100,
    )

    def __init__(self, data: Any, projects: dict[str, str], *, may_propose: bool) -> None:
        super().__init__(data)
        if not may_propose:
            can_write = self.fields["can_write"]
            can_write.label = "Let it keep your personal memory"
            can_write.help_text = "As a viewer, you and your tokens only read projects."
        choices = {"": "All my projects", **projects}
        self.fields["project"] = forms.ChoiceField(choices=choices, required=False)


class NotificationForm(Form):
    url = forms.CharField(
        label="Address",
        help_text="One that takes Slack’s form of message, for example. It is stored encrypted.",
    )
