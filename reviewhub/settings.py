"""Django's settings, from the REVIEWHUB_* variables that docs/deployment.md lists."""

import sys
from pathlib import Path
from typing import Any

from reviewhub.runtime import environment
from reviewhub.runtime.identity_provider import identity_provider

DATA_FOLDER = environment.data_folder()
SECRET_KEY_FILE = DATA_FOLDER / "secret.key"
SECRET_KEY = environment.secret_key(SECRET_KEY_FILE)
DATABASES = {"default": environment.database(DATA_FOLDER)}
REDIS_URL = environment.variable("REDIS_URL") if environment.address("REDIS_URL", "redis", "rediss") else ""
LEASE_SECONDS = environment.number("LEASE_SECONDS", default=15, least=1, most=environment.LONGEST_LEASE)

DEBUG = False
ROOT_URLCONF = "reviewhub.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024

INSTALLED_APPS = [
    "reviewhub.core",
    "policies",
    "reviewers",
    "reviewers.standing",
    "cases",
    "cases.goals",
    "effects",
    "effects.records",
    "reviewhub.importing",
    "reviewhub.metrics",
    "reviewhub.outreach",
    "reviewhub.web",
    "django.contrib.admin.apps.SimpleAdminConfig",  # No app adds pages of its own: see reviewhub.web.audit.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "drf_spectacular",
    "guardian",
    "rest_framework",
]

# For pages only: reviewhub.runtime.gateway serves the API with no middleware.
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "reviewhub.runtime.browser_policy.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "reviewhub.web.signing_in.requiring.require_authenticator",
    "django_htmx.middleware.HtmxMiddleware",
]

# Addresses

_public = environment.base_url()
BASE_URL = f"{_public.scheme}://{_public.netloc.lower()}" if _public else ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.variable("ALLOWED_HOSTS").replace(",", " ").split()]
if _public:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if "[" in _public.netloc else str(_public.hostname))
    CSRF_TRUSTED_ORIGINS = [BASE_URL]

# The server itself speaks plain HTTP, so an https address means that a proxy stands in front.
_behind_tls = BASE_URL.startswith("https:")
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _behind_tls else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _behind_tls else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_SSL_REDIRECT = _behind_tls
SECURE_SSL_HOST = BASE_URL.partition("://")[2] or None
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]  # Asked for from inside, past the proxy.
# Browsers' preload list takes whole domains and is hard to leave, so joining it is for the domain's owner to choose.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _behind_tls
ALLAUTH_TRUSTED_PROXY_COUNT = environment.number("PROXY_COUNT", default=int(_behind_tls), least=0, most=9)

# Pages

# A wheel holds templates and static inside the package; a checkout holds them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviewhub.web.navigation.frame",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                *(f"reviewhub.web.templatetags.{name}" for name in ("components", "text", "times")),
            ],
        },
    },
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)

# Accounts

AUTH_USER_MODEL = "core.User"
AUTHENTICATION_BACKENDS = [
    "reviewhub.web.signing_in.sessions.Accounts",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
ANONYMOUS_USER_NAME = None
ACCOUNT_ADAPTER = "reviewhub.web.signing_in.adapters.InvitedOnly"
ACCOUNT_EMAIL_VERIFICATION = "none"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_ENGINE = "reviewhub.web.signing_in.sessions"
SESSION_COOKIE_NAME = "reviewhub_session"
CSRF_COOKIE_NAME = "reviewhub_csrf"

REQUIRE_TOTP = environment.choice("REQUIRE_TOTP", "nobody", "passwords", "everyone")
MFA_ADAPTER = "reviewhub.web.signing_in.adapters.EncryptedAuthenticators"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "ReviewHub"
MFA_TOTP_TOLERANCE = 1  # A code that ran out while it was typed still counts.
MFA_RECOVERY_CODES_SHOW_ONCE = True

IDENTITY_PROVIDER = identity_provider()
SOCIALACCOUNT_ADAPTER = "reviewhub.web.signing_in.provider_adapter.ProviderAccounts"
if IDENTITY_PROVIDER:
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": IDENTITY_PROVIDER.for_allauth()}

# Sign-in attempts are counted in the cache, so every process must share it and a flood must not evict them.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "reviewhub_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
}

# The demo

DEMO = environment.is_demo
if DEMO:
    ROOT_URLCONF = "reviewhub.demo.urls"
    LOGIN_URL = "demo_signed_out"
    TEMPLATES[0]["OPTIONS"]["context_processors"].append("reviewhub.demo.views.frame")  # type: ignore[index]
    # Ports share cookies, so these would replace those of a real server on this machine.
    SESSION_COOKIE_NAME = "reviewhub_demo_session"
    CSRF_COOKIE_NAME = "reviewhub_demo_csrf"

# API

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "ReviewHub",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": [],  # The default hook renames enums that the shapes have already named.
}

# Logs go to standard error, which leaves standard output to what a command prints.

_log_format = environment.choice("LOG_FORMAT", *(("text", "json") if sys.stderr.isatty() else ("json", "text")))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": f"reviewhub.runtime.log_lines.{_log_format.title()}Lines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "cases.events": {"level": "INFO" if environment.choice("LOG_EVENTS", "no", "yes") == "yes" else "WARNING"},
        "psycopg.pool": {"level": "ERROR"},
        **{name: {"level": "INFO"} for name in ("reviewhub", "policies", "reviewers", "cases", "effects")},
    },
}
