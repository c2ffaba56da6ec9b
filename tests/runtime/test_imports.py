import os
import subprocess
import sys

from tests.support.programs import CHECKOUT


def test_serving_and_scheduling_do_not_load_numpy_until_there_is_something_to_fit():
    modules = "reviewhub.urls, reviewhub.tasks.lanes, cases.calibration.reading, cases.calibration.refitting"
    program = f"import django, sys; django.setup(); import {modules}; print('numpy' in sys.modules)"
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "reviewhub.settings"}
    assert subprocess.check_output([sys.executable, "-c", program], cwd=CHECKOUT, env=env, text=True) == "False\n"
