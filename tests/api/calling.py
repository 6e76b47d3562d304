"""Calling the API as a script would."""

import json

import tomli_w
from django.test import Client

from crowdsite.studies.accounts import tokens
from crowdsite.studies.models import Role
from tests.site import Researcher


class Script:
    def __init__(self, study=None, role=Role.OWNER, *, user=None, read_only=False):
        self.user = user or Researcher(study, role).user
        name = f"token {self.user.api_tokens.count()}"
        self.secret = tokens.make(self.user, name, read_only=read_only)
        self.root = f"/api/v1/studies/{study.slug}/" if study else "/api/v1/"

    def call(self, method, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.secret}", **headers}
        data = body if isinstance(body, str | bytes) else "" if body is None else json.dumps(body)
        address = path if path.startswith(("/", "http")) else self.root + path
        client = Client(enforce_csrf_checks=True)
        return client.generic(method, address, data, "application/json", headers=headers)

    def get(self, path):
        return self._taken(self.call("GET", path))

    def post(self, path, body=None, **headers):
        return self._taken(self.call("POST", path, body, **headers))

    def refused(self, method, path, body=None):
        """Gives the status and the field."""
        response = self.call(method, path, body)
        assert response.json()["error"], response.json()
        return response.status_code, response.json()["field"]

    def create(self, document, **headers):
        return self.post("/api/v1/studies", tomli_w.dumps(document), **headers)["result"]["slug"]

    def pages(self, name, limit, cursor=""):
        while True:
            page = self.get(f"{name}?limit={limit}&cursor={cursor}")
            yield page[name]
            if not page["more"]:
                return
            cursor = page["cursor"]

    @staticmethod
    def _taken(response):
        assert response.status_code in (200, 202), (response.status_code, response.content)
        return response.json()
