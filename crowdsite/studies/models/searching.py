"""Finding rows by what a researcher types."""

import re
import unicodedata

from django.db.models import Q


def matching(search: str, *fields: str, whole: bool = False) -> Q:
    """Rows with this text in any of these fields. SQLite's LIKE knows the case of ASCII only."""
    pattern = re.escape(unicodedata.normalize("NFC", search))
    pattern = f"^{pattern}$" if whole else pattern
    return Q(*((f"{name}__iregex", pattern) for name in fields), _connector=Q.OR)
