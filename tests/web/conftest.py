from urllib.parse import urlsplit

import pytest

from tests.support.browser import signed_in


class Person:
    """An account's pages, through Django's test client."""

    def __init__(self, caller):
        self.client = signed_in(caller)

    def get(self, path, **query):
        return self.client.get(path, query)

    def read(self, path, **query):
        response = self.get(path, **query)
        assert response.status_code == 200, response.text
        return response.text

    def post(self, path, **fields):
        return self.client.post(path, fields)

    def poll(self, case_id, **shown):
        return self.client.post(f"/cases/{case_id}/live/", shown, headers={"HX-Request": "true"})

    def decide(self, case_id, decision="APPROVE", revision=1, **fields):
        return self.post(f"/cases/{case_id}/", decision=decision, revision=revision, **fields)

    def next_case(self, query=""):
        return urlsplit(self.post(f"/queue/next/{query}").url).path

    def listed(self, path, **query):
        return [line.case.label for line in self.get(path, **query).context["lines"]]


@pytest.fixture
def pages_of(hub):
    return Person


@pytest.fixture
def reviewer(hub):
    return Person(hub.reviewer)
