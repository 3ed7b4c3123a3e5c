"""The first owner, who is also the instance's administrator."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from hark.common.errors import Conflict, Invalid
from hark.server.accounts.models import Membership, Role, User, Workspace

DEFAULT_WORKSPACE = "My workspace"


def needs_owner() -> bool:
    return not User.objects.filter(is_administrator=True).exclude(email="").exists()


def setup_key() -> str:
    """Return the secret of the set-up link, which is good for as long as there is no owner."""
    return salted_hmac("hark.first-owner", "", algorithm="sha256").hexdigest()[:32]


def is_setup_key(key: str) -> bool:
    return needs_owner() and constant_time_compare(key, setup_key())


@transaction.atomic
def administrator() -> User:
    """Return the administrator, reserving the account if nobody has claimed it yet.

    A reserved account has no address and no password, so it cannot sign in.
    """
    user, created = User.objects.get_or_create(
        is_administrator=True, defaults={"name": "Owner", "password": "!"}
    )
    if created:
        workspace = Workspace.objects.create(name=DEFAULT_WORKSPACE)
        Membership.objects.create(workspace=workspace, user=user, role=Role.OWNER)
    return user


def create_first_owner(*, email: str, password: str, name: str = "", workspace: str = "") -> User:
    claimed = User(email=email.strip().lower(), name=name)
    try:
        validate_email(claimed.email)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="email") from error
    try:
        validate_password(password, claimed)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from error
    claimed.set_password(password)  # slow, so before the transaction
    with transaction.atomic():
        reserved = User.objects.filter(pk=administrator().pk, email="")
        if not reserved.update(email=claimed.email, name=claimed.name, password=claimed.password):
            raise Conflict("This Hark already has an owner.")
        owner = administrator()
        if workspace:
            Workspace.objects.filter(memberships__user=owner).update(name=workspace)
    return owner
