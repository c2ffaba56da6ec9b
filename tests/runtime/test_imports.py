import os
import subprocess
import sys

from tests.support.programs import CHECKOUT

WHEN_NEEDED = {
    *("numpy", "onnxruntime", "tokenizers", "any_llm", "openai", "anthropic", "apprise"),
    *("cryptography", "fido2", "jwt", "prompt_toolkit", "qrcode", "redis"),
}


def test_starting_the_one_process_set_up_loads_no_library_that_it_may_never_need():
    modules = "reviewhub.urls, reviewhub.runtime.server, cases.calibration.reading, cases.calibration.refitting"
    program = f"import django, sys; django.setup(); import {modules}; print(*sys.modules)"
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "reviewhub.settings"}
    env.pop("REVIEWHUB_DATABASE_URL", None)
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=CHECKOUT, env=env, text=True).split()

    assert "celery" in loaded
    assert WHEN_NEEDED.intersection(loaded) == set()
