import gc

from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "reviewhub.core"
    label = "core"
    verbose_name = "Accounts"

    def ready(self) -> None:
        # A batch makes many small objects that all die with it, and by default each 700 of them start a collection.
        # The few that outlive one are looked at again soon, or dead batches would pile up.
        gc.set_threshold(20_000, 2, 2)
