import os

import django

from reviewhub.runtime.gateway import Gateway

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewhub.settings")
django.setup(set_prefix=False)
application = Gateway()
