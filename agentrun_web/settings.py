"""Django's settings. docs/settings.md lists the environment variables."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from agentrun_web.storage import keys
from agentrun_web.storage.data_folder import SQLITE_FILE, data_folder, private_file
from agentrun_web.telemetry import logs


def _whole_number(name: str, usual: int, least: int = 0) -> int:
    given = os.environ.get(name) or str(usual)
    if not given.isdecimal() or int(given) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more.")
    return int(given)


def _one_of(name: str, choices: list[str], usual: str) -> str:
    if (given := os.environ.get(name, "").lower() or usual) not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}.")
    return given


_PACKAGE = Path(__file__).parent
# The wheel carries templates/ and static/ inside the package; a clone has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DATA_DIR = data_folder()
SECRET_KEY = keys.key(keys.DJANGO)
DEBUG = False

GIVEN_URL = os.environ.get("AGENTRUN_PUBLIC_URL", "").rstrip("/")
PUBLIC_URL = GIVEN_URL  # if none is given, `serve` puts its own address here
BEHIND_TLS = PUBLIC_URL.startswith("https:")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        raise ImproperlyConfigured("AGENTRUN_PUBLIC_URL must look like https://flows.example.com")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SECURE_SSL_HOST = _public.netloc
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
# Whether other hosts of the domain need TLS, and browsers' preload lists, are its owner's choice.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

TAKEOVER_S = _whole_number("AGENTRUN_TAKEOVER_SECONDS", 8, least=1)
DRAIN_S = _whole_number("AGENTRUN_DRAIN_SECONDS", 20)
MOST_QUEUED = _whole_number("AGENTRUN_MOST_QUEUED_RUNS", 200_000, least=1)
MOST_RUN_EVENTS = _whole_number("AGENTRUN_MOST_RUN_EVENTS", 2_000_000, least=100)
MOST_RUN_MEGABYTES = _whole_number("AGENTRUN_MOST_RUN_MEGABYTES", 512, least=1)

ON_POSTGRES = bool(os.environ.get("DATABASE_URL"))
if ON_POSTGRES:
    from agentrun_web.storage.postgres.address import database_settings

    _database = database_settings(os.environ["DATABASE_URL"])
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": private_file(SQLITE_FILE),
        "OPTIONS": {
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
            ),
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    *(["procrastinate.contrib.django"] if ON_POSTGRES else []),
    "agentrun_web.storage",
    "agentrun_web.accounts",
    "agentrun_web.audit",
    "agentrun_web.connections",
    "agentrun_web.notifications",
    "agentrun_web.workflows",
    "agentrun_web.runs",
    "agentrun_web.triggers",
    "agentrun_web.reviews",
    "agentrun_web.evaluation",
    "agentrun_web.pages",
    "editor",
    "ninja",  # for the static files of the API's docs
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "agentrun_web.pages.middleware.CompressedAssetsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "agentrun_web.pages.middleware.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "agentrun_web.pages.middleware.RefusalMiddleware",
]
CSRF_FAILURE_VIEW = "agentrun_web.pages.errors.form_expired"
ROOT_URLCONF = "agentrun_web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "agentrun_web.pages.templatetags.ui",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "agentrun_web.pages.context.rights",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

MAX_BODY_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator", "OPTIONS": options}
    for rule, options in [
        ("MinimumLength", {"min_length": 12}),
        ("UserAttributeSimilarity", {}),
        ("CommonPassword", {}),
        ("NumericPassword", {}),
    ]
]
ACCOUNT_ADAPTER = "agentrun_web.accounts.signing_in.AccountAdapter"
ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if BEHIND_TLS else "http"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_RATE_LIMITS = {"login": "120/m/ip", "login_failed": "20/m/ip,5/5m/key"}
ACCOUNT_SESSION_REMEMBER = True
# Failed sign-ins are counted here. A small cache could be emptied by trying many names.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends."
        + ("db.DatabaseCache" if ON_POSTGRES else "locmem.LocMemCache"),
        "LOCATION": "storage_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
ALLAUTH_TRUSTED_PROXY_COUNT = _whole_number("AGENTRUN_PROXY_COUNT", int(BEHIND_TLS))

SOCIALACCOUNT_ADAPTER = "agentrun_web.accounts.single_sign_on.SingleSignOnAdapter"
SINGLE_SIGN_ON = ""  # the provider's name, where there is one
if _issuer := os.environ.get("AGENTRUN_OIDC_ISSUER"):
    if not os.environ.get("AGENTRUN_OIDC_CLIENT_ID"):
        raise ImproperlyConfigured("AGENTRUN_OIDC_ISSUER needs AGENTRUN_OIDC_CLIENT_ID too.")
    SINGLE_SIGN_ON = os.environ.get("AGENTRUN_OIDC_NAME") or "single sign-on"
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "APP": {
                "provider_id": "oidc",
                "name": SINGLE_SIGN_ON,
                "client_id": os.environ["AGENTRUN_OIDC_CLIENT_ID"],
                "secret": os.environ.get("AGENTRUN_OIDC_CLIENT_SECRET", ""),
                "settings": {"server_url": _issuer.rstrip("/"), "oauth_pkce_enabled": True},
            }
        }
    }

LOGGING = logs.configuration(
    _one_of("AGENTRUN_LOG_FORMAT", list(logs.FORMATS), "plain"),
    _one_of("AGENTRUN_LOG_LEVEL", list(logs.LEVELS), "warning"),
)
