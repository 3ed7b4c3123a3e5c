"""What Hark adds to allauth's sign-up forms."""

from django import forms
from django.http import HttpRequest

from hark.server.accounts import invitations, members
from hark.server.accounts.actor import Actor
from hark.server.accounts.models import User


class SignupForm(forms.Form):
    name = forms.CharField(
        label="Your name", max_length=100, help_text="Shown beside everything that you write."
    )

    field_order = ["name", "email"]

    def signup(self, request: HttpRequest, user: User) -> None:
        newcomer = Actor.person(user)
        members.rename_self(newcomer, name=self.cleaned_data["name"])
        invitations.admit(newcomer, request.session.pop(invitations.SESSION_KEY, ""))
