"""Backup, restore and audit at two sizes, on both databases. Time should grow with the cases, and memory not at all."""

import subprocess
import time
from contextlib import suppress

from tests.bench.embedded import Shop, peak_megabytes
from tests.support.deployment import Deployment
from tests.support.endpoints import Endpoint

SIZES = (1000, 10_000)


def measured(hub, *arguments):
    """The peak is read from /proc, since that of `wait4` would include this process's own, from before the exec."""
    began, peak = time.monotonic(), 0
    with subprocess.Popen([*hub.program, *arguments], env=hub.env, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with suppress(TypeError):  # A process that has just ended has no memory to report.
                peak = peak_megabytes(child)
            time.sleep(0.02)
    assert child.returncode == 0
    return f"{time.monotonic() - began:.1f} s, {peak:.0f} MB"


def run(folder, postgres, redis):
    for cases in SIZES:
        here = folder / str(cases)
        with Endpoint() as outside, Deployment(here / "original") as original:
            shop = Shop(original, outside)
            original.start()
            shop.put_through(cases)
            print(f"{cases:,} cases\n  backup of SQLite: {measured(original, 'backup', here / 'first')}")
        with Deployment(here / "moved", postgres=postgres) as moved:
            print(f"  restore to PostgreSQL: {measured(moved, 'restore', here / 'first')}")
            print(f"  backup of PostgreSQL: {measured(moved, 'backup', here / 'second')}")
            print(f"  audit checkpoint: {measured(moved, 'audit', 'checkpoint', here / 'heads')}")
            print(f"  audit verify, with it: {measured(moved, 'audit', 'verify', '--checkpoint', here / 'heads')}")
        with Deployment(here / "back") as back:
            print(f"  restore to SQLite: {measured(back, 'restore', here / 'second')}")
            assert f"all {cases:,} cases are intact" in back.run("audit", "verify").stdout
        print(f"  the file: {(here / 'second').stat().st_size / 1e6:.1f} MB", flush=True)
