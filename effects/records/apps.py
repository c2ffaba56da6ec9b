from django.apps import AppConfig


class RecordsConfig(AppConfig):
    name = "effects.records"

    def ready(self) -> None:
        from cases.stores import STORES
        from effects.records import reaching

        STORES.append(reaching)
