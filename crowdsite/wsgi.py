"""The web application, with the background threads that each web process runs."""

import os

from django.core.wsgi import get_wsgi_application

from crowdsite.server import interpreter

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdsite.settings")
application = get_wsgi_application()

from crowdsite.studies.workers import dispatch  # noqa: E402

interpreter.tune()
dispatch.start_threads()
