from django.contrib.auth.hashers import PBKDF2PasswordHasher


class ClientSecretHasher(PBKDF2PasswordHasher):
    """Hash OAuth clients' secrets, never passwords.

    They are long and random, so stretching adds nothing; and allauth checks them in a
    transaction, where a slow hash would hold SQLite's write lock.
    """

    algorithm = "hark_client_secret"
    iterations = 1
