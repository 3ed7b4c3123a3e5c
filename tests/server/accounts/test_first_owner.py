import pytest

from hark.server.accounts.first_owner import setup_key
from hark.server.accounts.models import User
from tests.cast import PASSWORD

pytestmark = pytest.mark.usefixtures("database")

FORM = {"name": "Test Owner", "email": "Owner@example.com", "password": PASSWORD}


def test_the_link_creates_the_owner_and_then_stops_working(client):
    link = f"/setup/{setup_key()}/"
    assert "Create project" in client.post(link, FORM, follow=True).text
    assert User.objects.get().is_administrator
    assert client.post(link, FORM | {"email": "second@example.com"}).status_code == 404
    client.logout()
    client.post("/accounts/login/", {"login": "owner@example.com", "password": PASSWORD})
    assert client.get("/").status_code == 200


def test_a_guessed_link_does_nothing(client):
    assert client.post(f"/setup/{'0' * 32}/", FORM).status_code == 404


def test_a_weak_password_is_refused(client):
    assert "too short" in client.post(f"/setup/{setup_key()}/", FORM | {"password": "abc"}).text
    assert not User.objects.exists()


def test_nobody_can_sign_up(client):
    client.post("/accounts/signup/", {"email": "new@example.com", "password1": PASSWORD})
    assert not User.objects.exists()
