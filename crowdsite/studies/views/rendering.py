"""How forms, fragments of pages and whole addresses are rendered."""

from django.conf import settings
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails


class Renderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


def wants_fragment(request: HttpRequest) -> bool:
    """Going back in the browser's history needs a whole page, though htmx asks for it."""
    htmx = HtmxDetails(request)
    return bool(htmx) and not htmx.history_restore_request


def absolute(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
