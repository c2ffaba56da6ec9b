from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "reviewhub.core"
    label = "core"
    verbose_name = "Accounts"
