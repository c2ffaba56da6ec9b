"""The senders and people of a drill. Like real ones, they repeat a request until it is answered."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException

MOST_UNDECIDED = 250
OPEN = ("OPEN", "ASSIGNED", "REVIEWING", "WAITING_HUMAN", "DECIDED", "EFFECT_PENDING")


class Users:
    def __init__(self, record, ports, tokens):
        self.record, self.ports, self.tokens = record, ports, tokens
        self._senders, self._people, self._agents = (ThreadPoolExecutor(size) for size in (4, 4, 4))
        self._watcher = ThreadPoolExecutor(1)
        self._tasks, self._allowed, self._over = set(), 0, threading.Event()

    def __enter__(self):
        self._watcher.submit(self._noting_errors, self._watch_queue)
        return self

    def __exit__(self, *exception):
        self._over.set()
        for pool in (self._watcher, self._senders, self._people, self._agents):
            pool.shutdown(cancel_futures=True)

    def _noting_errors(self, task, *arguments):
        try:
            task(*arguments)
        except Exception as error:
            if not self._over.is_set():
                self.record.surprises.append(f"{task.__name__}{arguments}: {error!r}")

    def _start(self, pool, task, *arguments):
        future = pool.submit(self._noting_errors, task, *arguments)
        self._tasks.add(future)
        future.add_done_callback(self._tasks.discard)

    def _try(self, role, path, body):
        """One request to any web process, as through a load balancer. The status is None if no reply came."""
        connection = HTTPConnection("127.0.0.1", random.choice(self.ports), timeout=20)
        headers = {"Authorization": f"Bearer {self.tokens[role]}", "Content-Type": "application/json"}
        try:
            connection.request(
                "POST" if body else "GET", f"/api/v1/{path}", body and json.dumps(body).encode(), headers
            )
            response = connection.getresponse()
            return response.status, response.read()
        except ConnectionRefusedError:
            return None, b""
        except (OSError, HTTPException):
            self.record.counts["requests cut off"] += 1
            return None, b""
        finally:
            connection.close()

    def call(self, role, path, body=None, expect=(200, 201)):
        while not self._over.is_set():
            status, content = self._try(role, path, body)
            if status in expect:
                return status, json.loads(content)
            if status == 503:
                self.record.counts["requests answered 503"] += 1
            elif status is not None and status < 500:
                raise RuntimeError(f"{path} answered {status}: {content}")
            elif status is not None:
                self.record.surprises.append(f"{path} answered {status}: {content[:200]}")
            time.sleep(0.2)
        raise TimeoutError(path)

    def listed(self, query=""):
        path = f"review-cases?limit=500&{query}"
        while path:
            _, page = self.call("authority", path)
            yield from page["results"]
            path = page["next"] and page["next"].partition("/api/v1/")[2]

    def allow(self, count):
        """Lets the senders send the orders up to this one."""
        for order in self.record.orders[self._allowed : count]:
            self._start(self._senders, self._send, order)
        self._allowed = count

    def have_caught_up(self, count):
        return len(self.record.acknowledged) >= count and count - len(self.record.decided) <= MOST_UNDECIDED

    def are_done(self):
        return len(self.record.decided) == len(self.record.orders) and not self._tasks

    def see_nothing_open(self):
        replies = (self._try("authority", f"review-cases?limit=1&status={status}", None) for status in reversed(OPEN))
        return all(status == 200 and not json.loads(content)["results"] for status, content in replies)

    def _order_of(self, case):
        return self.record.orders[int(case["subject"].removeprefix("order:"))]

    def _send(self, order):
        status, reply = self.call("submitter", "signals", order.signal)
        self.record.counts["signals stored before their reply was lost"] += status == 200
        self.record.acknowledged[order.number] = reply["case_id"]

    def _watch_queue(self):
        """Nobody decides a case twice, so a decision that is lost stays lost."""
        seen = set()
        while not self._over.wait(0.5):
            if len(seen) - len(self.record.decided) > 20:
                continue
            for case in self.listed("status=WAITING_HUMAN"):
                if case["id"] not in seen:
                    seen.add(case["id"])
                    self._start(self._people, self._decide, self._order_of(case), case["id"], case["revision"])

    def _decide(self, order, case_id, revision):
        body = {"decision": order.decision, "revision": revision, "reason": "The courier's record settles it."}
        body |= {"effects": [order.approved]} if order.decision == "EDIT" else {}
        # Rejections fall at random. On the merits, a chance run of them would degrade the reviewers that agreed.
        body |= {"reason_code": "NOT_NEEDED"} if order.decision == "REJECT" else {}
        self.record.deciding_since.setdefault(order.number, time.monotonic())
        self.call("authority", f"review-cases/{case_id}/human-decisions", body)
        if order.action == "export":
            # Two attempts race for the grant. After an edit, a third tries what was first asked for.
            wanted = [order.approved or order.effect()] * 2 + [order.effect()] * (order.decision == "EDIT")
            for attempt, effect in enumerate(wanted):
                self._start(self._agents, self._redeem, order, case_id, f"{order.number}/{attempt}", effect)
        self.record.decided.add(order.number)

    def _redeem(self, order, case_id, attempt, effect):
        path = f"review-cases/{case_id}"
        status, _ = self.call("submitter", f"{path}/redeem", effect | {"attempt": attempt}, expect=(200, 409))
        if status == 200:
            self.record.redemptions[order.number].append(effect)
            self.call("submitter", f"{path}/result", {"status": "committed", "attempt": attempt})

    def read_cases(self):
        paths = [f"review-cases/{case['id']}" for case in self.listed()]
        for _, case in self._senders.map(lambda path: self.call("authority", path), paths):
            self.record.cases[self._order_of(case).number].append(case)
