"""Django's settings, from the environment. docs/deployment.md lists the variables."""

import re
import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from crowdsite.files.durable import make_folder, sync_file, sync_folder
from crowdsite.files.text import MAX_MEGABYTES

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package. A checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATA = Path(env("CROWDSITE_DATA", default="") or platformdirs.user_data_dir("crowdsite", False))
DATA = DATA.expanduser().resolve()
MEDIA_ROOT = DATA / "uploads"
SQLITE_FILE = DATA / "crowdsite.sqlite3"


def _secret_key() -> str:
    path = DATA / "secret-key"
    if not (path.exists() and path.stat().st_size):
        # Processes that start together each add a line, and all go by the first.
        path.touch(mode=0o600)
        with path.open("a") as file:
            print(secrets.token_urlsafe(50), file=file)
            sync_file(file)
        sync_folder(DATA)
    return path.read_text().partition("\n")[0]


try:
    # Each is private in itself, since a folder that was there already may not be.
    for _folder in (DATA, MEDIA_ROOT):
        make_folder(_folder, mode=0o700)
    if not (env("DATABASE_URL", default="") or SQLITE_FILE.exists()):
        SQLITE_FILE.touch(mode=0o600)
        sync_folder(DATA)
    SECRET_KEY = env("CROWDSITE_SECRET_KEY", default="") or _secret_key()
except OSError as error:
    raise ImproperlyConfigured(
        f"The data folder {DATA} cannot be used: {error.strerror}. Name another in CROWDSITE_DATA."
    ) from error
DEBUG = env.bool("CROWDSITE_DEBUG", default=False)

# The address that people use, where a proxy stands in front.

# In lower case, as browsers send it.
PUBLIC_URL = env("CROWDSITE_URL", default="").strip().lower()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    _public = re.fullmatch(r"https?://(([a-z0-9.-]+|\[[0-9a-f:]+\])(?::[0-9]+)?)", PUBLIC_URL)
    if not _public:
        # Caddy reads the same variable, and with a slash it would pass on only the front page.
        raise ImproperlyConfigured(
            f"CROWDSITE_URL is {PUBLIC_URL!r}. Give an address with no path and no slash at its "
            "end, such as https://studies.example.org."
        )
    SECURE_SSL_HOST, _host = _public.groups()
    ALLOWED_HOSTS.append(_host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
HTTPS = PUBLIC_URL.startswith("https:")
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Database

# How long a request waits for its turn to write, before it says that nothing was saved.
LOCK_SECONDS = 20
DATABASES: dict[str, dict[str, Any]]
if _database_url := env("DATABASE_URL", default=""):
    if not _database_url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgres://, or be unset.")
    DATABASES = {"default": env.db_url_config(_database_url, "crowdsite.database.postgresql")}
    if not find_spec("psycopg"):
        raise ImproperlyConfigured(
            'DATABASE_URL needs PostgreSQL\'s driver. In a checkout: pip install ".[production]"'
        )
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        "prepare_threshold": 1,  # It bears only on crowdsite/studies/log/sql.py.
        # Within a minute, this end gives up on a server that has vanished.
        "keepalives_idle": 20,
        "tcp_user_timeout": 30_000,
        **DATABASES["default"].get("OPTIONS", {}),
    }
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
else:
    DATABASES = {
        "default": {
            "ENGINE": "crowdsite.database.sqlite",
            "NAME": SQLITE_FILE,
            "OPTIONS": {
                # Writers queue up instead of failing.
                "transaction_mode": "IMMEDIATE",
                "timeout": LOCK_SECONDS,
                # A commit survives a power cut, on macOS too, and deleted rows are zeroed.
                "init_command": "PRAGMA fullfsync=ON; PRAGMA synchronous=FULL; "
                "PRAGMA secure_delete=ON; PRAGMA journal_mode=WAL",
            },
        }
    }
DATABASES["default"]["CONN_MAX_AGE"] = 600
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Tasks

REDIS_URL = env("REDIS_URL", default="")
if REDIS_URL and not REDIS_URL.startswith(("redis://", "rediss://")):
    raise ImproperlyConfigured("REDIS_URL must start with redis:// or rediss://, or be unset.")
if REDIS_URL.startswith("rediss://"):
    # Left alone, Celery checks no certificate, and older redis-py no host name. These go in the
    # URL, since any `ssl_` parameter there makes Celery drop its own TLS settings.
    _address, _, _query = REDIS_URL.partition("?")
    _tls = {"ssl_cert_reqs": "required", **dict(parse_qsl(_query))}
    # Celery also reads "CERT_REQUIRED", and redis-py does not.
    _tls["ssl_cert_reqs"] = _tls["ssl_cert_reqs"].lower().removeprefix("cert_")
    _tls.setdefault("ssl_check_hostname", "false" if _tls["ssl_cert_reqs"] == "none" else "true")
    REDIS_URL = f"{_address}?{urlencode(_tls)}"
SWEEP_SECONDS = 5
# Where the model of the `meaning` extra comes from: "hub", a folder, or "off".
MEANING_MODEL = env("CROWDSITE_MEANING_MODEL", default="") or "hub"

# The site

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "ninja",  # For the files of the API's own docs page.
    "crowdsite.studies",
    "mining",
    "filtering",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "crowdsite.server.static.CompressingWhiteNoise",
    "csp.middleware.CSPMiddleware",
    "crowdsite.studies.views.full_disk.FullDiskMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "crowdsite.urls"
WSGI_APPLICATION = "crowdsite.wsgi.application"
LARGEST_REQUEST = (MAX_MEGABYTES + 1) * 2**20
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "crowdsite.studies.templatetags.crowdsite",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
        },
    }
]
FORM_RENDERER = "crowdsite.studies.views.rendering.Renderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    "rates": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "LOCATION": "rates",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español"), ("de", "Deutsch"), ("he", "עברית")]
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = "UTC"

# Security

PROLIFIC_KEYS = env(
    "CROWDSITE_PROLIFIC_KEYS", default="https://api.prolific.com/.well-known/study/jwks.json"
)
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        **{f"{source}-src": ["'self'"] for source in ("connect", "img", "script", "style")},
        "form-action": ["'self'"],
    }
}
CSRF_FAILURE_VIEW = "crowdsite.studies.views.participant.notices.csrf_failure"
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# One name at one address, for a while: a typing slip must not lock out a whole department.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_CLIENT_IP_CALLABLE = "crowdsite.server.rates.address"
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "crowdsite.server.logs.DiscreetFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "axes": {"level": "CRITICAL"},  # It would log names and addresses.
    },
}
