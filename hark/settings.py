"""Django's settings, derived from the few variables in docs/settings.md."""

import warnings
from pathlib import Path
from urllib.parse import urlsplit

from hark.common import limits
from hark.server.core import environment

# A wheel holds templates and static files inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

HARK_DATA_DIR = environment.data_dir()
HARK_BASE_URL = environment.base_url()
HARK_MCP_URL = f"{HARK_BASE_URL}/mcp"
HARK_MCP_TOOLS = environment.text("HARK_MCP_TOOLS").lower()
HARK_RATE_LIMIT = environment.number("HARK_RATE_LIMIT", 1200)
HARK_MONTHLY_CAP = environment.number("HARK_MONTHLY_CAP", 0)
HARK_OPEN_SIGNUP = environment.switch("HARK_OPEN_SIGNUP")
HARK_TWO_FACTOR = environment.switch("HARK_TWO_FACTOR")
HARK_PRIVATE_HOSTS = environment.text("HARK_PRIVATE_HOSTS").lower().replace(",", " ").split()
HARK_CLIENT_DOCUMENTS = environment.switch("HARK_CLIENT_DOCUMENTS")
HARK_CLIENT_ORIGINS = environment.origins("HARK_CLIENT_ORIGINS")
HARK_METRICS_TOKEN = environment.text("HARK_METRICS_TOKEN")
HARK_SENDS_MAIL = bool(environment.text("EMAIL_URL"))
HARK_SESSION_IDLE_SECONDS = environment.number("HARK_SESSION_IDLE_SECONDS", 2700, minimum=1)

DEBUG = False
SECRET_KEY = environment.secret_key(HARK_DATA_DIR)
DATABASES = {"default": environment.database(HARK_DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

REDIS_URL = CELERY_BROKER_URL = environment.redis_url()
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the outbox retries
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "global_keyprefix": "hark:"}
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CACHES = {
    "default": {
        "BACKEND": "hark.server.core.cache.SharedOrLocalCache",
        "LOCATION": REDIS_URL or environment.text(environment.SHARED_CACHE),
        "KEY_PREFIX": "hark",
        "OPTIONS": {"socket_connect_timeout": 0.5, "socket_timeout": 0.5},
    }
}

SOCIALACCOUNT_PROVIDERS = environment.sign_in_providers()

HARK_OPTIONAL_APPS = ["allauth.mfa", "allauth.socialaccount"]
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.idp.oidc",
    *(["allauth.mfa"] if HARK_TWO_FACTOR else []),
    *(["allauth.socialaccount"] if SOCIALACCOUNT_PROVIDERS else []),
    *(f"allauth.socialaccount.providers.{name}" for name in SOCIALACCOUNT_PROVIDERS),
    "rest_framework",
    "drf_spectacular",
    "hark.server.core.jobs",
    "hark.server.core.ledger",
    "hark.server.accounts",
    "hark.server.projects",
    "hark.server.repos",
    "hark.server.records",
    "hark.server.work",
    "hark.server.transfer.exports",
    "hark.server.transfer.imports",
    "hark.server.transfer.archives",
    "hark.server.notices",
    "hark.server.web",
    "hark",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "hark.server.web.middleware.counted",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "hark.server.web.signed_out.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "hark.server.web.middleware.local_time",
    "hark.server.web.middleware.RefusalPages",
    "hark.server.web.sent_once.SentOnce",
]

ROOT_URLCONF = "hark.urls"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.IMPORTED_FILES + 100  # a tick for each item of a batch
DATA_UPLOAD_MAX_NUMBER_FILES = 500

_host = urlsplit(HARK_BASE_URL).hostname or ""
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [HARK_BASE_URL]
CSRF_FAILURE_VIEW = "hark.server.web.signed_out.csrf_failure"
# Cookies ignore ports, and the developer's own Django on this machine has a `sessionid` too.
SESSION_COOKIE_NAME = "hark_session"

if HARK_BASE_URL.startswith("https:"):
    # Hark speaks no TLS itself, so an https address means that one proxy stands in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(HARK_BASE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Browsers apply form-action to redirects too, and an outside sign-in starts with one.
_SIGN_IN_SCHEME = urlsplit(environment.text("HARK_OIDC_ISSUER")).scheme or "https"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "connect-src")},
        "img-src": ["'self'", "data:"],  # the two-factor QR code
        "form-action": ["'self'", *([f"{_SIGN_IN_SCHEME}:"] if SOCIALACCOUNT_PROVIDERS else [])],
    }
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "hark.server.web.templatetags.hark",
                "hark.server.web.templatetags.verdict_inputs",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "hark.server.web.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume")  # WhiteNoise under ASGI

# People
AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
    "hark.server.accounts.hashers.ClientSecretHasher",
]
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "hark.server.accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_FORM_CLASS = "hark.server.web.signup.SignupForm"
ACCOUNT_FORMS = {"reset_password": "hark.server.web.password_reset.ResetForm"}
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"  # there may be no mail, so an address proves nothing
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Hark] "
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {"device_code": "30/m/ip"}  # beside allauth's own, which throttle sign-in
SOCIALACCOUNT_AUTO_SIGNUP = False  # the form is where an invitation is taken up
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Hark"

globals().update(environment.mail())
DEFAULT_FROM_EMAIL = environment.text("HARK_EMAIL_FROM", f"Hark <hark@{_host}>")

# Agents' OAuth sign-in
IDP_OIDC_ADAPTER = "hark.server.accounts.oauth.clients.Adapter"
IDP_OIDC_CIMD_ALLOWED_HOSTS = ["*"]  # see hark.server.accounts.oauth.client_documents
IDP_OIDC_DCR_ENABLED = True
IDP_OIDC_DCR_REQUIRES_INITIAL_ACCESS_TOKEN = False
IDP_OIDC_SCOPE_CHOICES = IDP_OIDC_DEFAULT_SCOPES = IDP_OIDC_DCR_DEFAULT_SCOPES = ["read", "write"]
IDP_OIDC_REFRESH_TOKEN_EXPIRES_IN = 90 * 24 * 3600
IDP_OIDC_DEVICE_CODE_EXPIRES_IN = 600
IDP_OIDC_RATE_LIMITS = {"client_registration": "30/m/ip", "device_user_code": "10/m/ip"}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["hark.server.api.auth.ActorAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "hark.server.api.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Hark",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_PATCH": False,
    "POSTPROCESSING_HOOKS": ["hark.server.api.schema.add_response_shapes"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "hark.server.core.logs.DiscreetFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
