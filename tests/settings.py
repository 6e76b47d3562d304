"""The site's own settings, with what makes tests quick and repeatable."""

from crowdsite.settings import *  # noqa: F403
from crowdsite.settings import DATA, DATABASES

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MEANING_MODEL = "off"
DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads meet the same locks as on the site.
    DATABASES["default"]["TEST"] = {"NAME": DATA / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PROLIFIC_KEYS = "http://127.0.0.1:9/"  # No test reaches the real platform.
