"""Run the whole site in one process."""

import ipaddress
import signal
import socket
import threading
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.core.servers.basehttp import get_internal_wsgi_application

from crowdsite.server import listening
from crowdsite.simulator import whole_number


class Command(BaseCommand):
    help = "Prepare the database, and serve the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add the demo studies, once")
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=whole_number(0, 65535), default=8000)

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        listener = listen(host, port)
        call_command("upgrade", demo=demo)
        address, port = listener.getsockname()[:2]
        if ipaddress.ip_address(address).is_loopback:
            settings.ALLOWED_HOSTS.append(host)
        elif not settings.PUBLIC_URL:
            # Phones on the network reach it by any of its names.
            settings.ALLOWED_HOSTS.append("*")
        site = settings.PUBLIC_URL or f"http://{f'[{host}]' if ':' in host else host}:{port}"
        self.stdout.write(f"Crowdsite is running, with its data in {settings.DATA}")
        call_command("links", site=site, stdout=self.stdout)
        self.stdout.write("Press Ctrl+C to stop.")
        self.stdout.flush()

        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())  # Close the children's pools too.
        with suppress(KeyboardInterrupt):
            listening.run(get_internal_wsgi_application(), [listener], lambda: not stop.is_set())


def listen(host: str, port: int) -> socket.socket:
    """Done first, so that a busy port is reported before anything is changed."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=listening.CONNECTIONS)
    except (OSError, TypeError) as error:
        raise CommandError(
            f"Cannot listen on {host}, port {port}: {error}. Try another --host or --port."
        ) from error
