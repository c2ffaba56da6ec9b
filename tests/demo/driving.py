"""The demo as a real process, with a browser's cookies and each sample account's view of the API."""

import re
from functools import cache

import httpx

from tests.support.deployment import Deployment
from tests.support.servers import eventually


class Demo(Deployment):
    def launch(self, *arguments):
        self.server = self.process("demo", "--port", self.port, *arguments, ready="Sign in: ").start()
        self.link = eventually(lambda: re.search(r"Sign in: (\S+)\n", self.server.output()))[1]
        self.api = cache(self._api)
        return self

    def inside(self, *arguments):
        """Another command, on the demo's data."""
        return self.run(*arguments, env={"REVIEWHUB_DATA": str(self.data / "demo")})

    def _api(self, name):
        return self.client(self.inside("token", name).stdout.splitlines()[-1])

    def browser(self, signed_in=True):
        self._clients.append(httpx.Client(base_url=self.url, follow_redirects=True, timeout=60, trust_env=False))
        if signed_in:
            self._clients[-1].get(self.link).raise_for_status()
        return self._clients[-1]

    def case(self, label, name="auditor"):
        return self.api(name).get(f"review-cases/{label}").raise_for_status().json()

    def submit(self, name="reviewer", **signal):
        """Returns the case once it waits for a person."""
        label = self.api(name).post("review-cases", json=signal).raise_for_status().json()["id"]
        return eventually(lambda: (case := self.case(label))["status"] == "WAITING_HUMAN" and case, timeout=170)

    def approve(self, name, label):
        decision = {"decision": "APPROVE", "revision": self.case(label)["revision"], "reason": "Checked."}
        return self.api(name).post(f"review-cases/{label}/human-decisions", json=decision)

    def scenarios(self):
        listed = re.findall(r'id="scenario-(\d+)" data-case="(.+?)"', self.browser().get("/demo/scenarios").text)
        return {int(number): label for number, label in listed}


def switch(browser, account, **more):
    token = browser.cookies.get("reviewhub_demo_csrf", "")
    return browser.post("/demo/switch", data={"account": account, "csrfmiddlewaretoken": token, **more})


def signed_in_as(browser):
    found = re.search(r'value="([^"]+)" aria-current', browser.get("/demo/scenarios").text)
    return found and found[1]
