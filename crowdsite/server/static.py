"""Static files, compressed as they are sent, since there is no build step that could do it."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware


class CompressingWhiteNoise(WhiteNoiseMiddleware):  # type: ignore[misc]
    """Pages are left alone: the size of a compressed one can give its secrets away."""

    def serve(self, static_file: Any, request: HttpRequest) -> HttpResponseBase:
        if tag := request.META.get("HTTP_IF_NONE_MATCH"):  # Compressing made it a weak one.
            request.META["HTTP_IF_NONE_MATCH"] = tag.removeprefix("W/")
        response: HttpResponseBase = super().serve(static_file, request)
        if request.method != "GET" or response.status_code != 200:
            return response
        return GZipMiddleware(self.get_response).process_response(request, response)
