"""Kills and pauses the parts of a drill, and like a supervisor starts again whatever is down."""

import random
import signal
import time


class Mischief:
    def __init__(self, parts, record, seed, lease, patience):
        self.parts, self.record, self.lease, self.patience = parts, record, lease, patience
        self.dice = random.Random(seed)
        self.processes = [process for processes in parts.values() for process in processes]
        self._start_at, self._resume_at = {}, {}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._resume_at:
            process.child.send_signal(signal.SIGCONT)

    def shuffled(self, faults):
        return self.dice.sample(faults, len(faults))

    def _victims(self, fault):
        return (self.parts["worker"] or self.parts["web"]) if fault == "pause" else self.parts[fault]

    def _is_up(self, process):
        return process.running and process not in self._resume_at and process.ready()

    def all_up(self):
        return all(map(self._is_up, self.processes))

    def wait_until_up(self, fault):
        """So that the blow falls on a part that is at work. Other parts may still be down."""
        return self.wait(lambda: any(map(self._is_up, self._victims(fault))))

    def strike(self, fault):
        """Strikes just after some signal, review, decision or delivery has gone through, as others are on their way."""
        kind, steps = self.dice.choice(["acknowledged", "calls", "calls", "decided", "ran"]), self.dice.randint(1, 10)
        pick, length = self.dice.random(), self.dice.random()
        wanted, latest = self.record.progress()[kind] + steps, time.monotonic() + 2
        self.wait(lambda: self.record.progress()[kind] >= wanted or time.monotonic() > latest, interval=0.005)
        if not self.wait_until_up(fault):
            return
        up = list(filter(self._is_up, self._victims(fault)))
        victim = up[int(pick * len(up))]
        if fault == "pause":
            victim.child.send_signal(signal.SIGSTOP)
            self._resume_at[victim] = time.monotonic() + self.lease * (1.2 + length / 2)
            self.record.counts["paused past the lease"] += 1
        else:
            victim.kill()
            # One outage in five outlasts a lease.
            self._start_at[victim] = time.monotonic() + (self.lease * 1.3 if length > 0.8 else length)
            self.record.counts[f"killed {fault}"] += 1

    def _supervise(self):
        now = time.monotonic()
        for process in self.processes:
            if self._resume_at.get(process, now) < now:
                del self._resume_at[process]
                process.child.send_signal(signal.SIGCONT)
            if process.running:
                continue
            if process not in self._start_at:
                # It may refuse to start without its database or broker. Once started, it has to ride out an outage.
                if process.ready():
                    self.record.surprises.append(f"{process.log.name} ended by itself:\n{process.output()[-2000:]}")
                self._start_at[process] = now + 0.5
            elif self._start_at[process] < now:
                del self._start_at[process]
                process.launch()

    def wait(self, holds, interval=0.05):
        """False if nothing at all has moved for too long."""
        progress, moved_at = None, 0.0
        while True:
            self._supervise()
            if holds():
                return True
            if progress != (progress := self.record.progress()):
                moved_at = time.monotonic()
            if time.monotonic() - moved_at > self.patience:
                self.record.surprises.append(f"Nothing moved for {self.patience} s, at {progress}.")
                return False
            time.sleep(interval)
