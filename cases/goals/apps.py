from django.apps import AppConfig


class GoalsConfig(AppConfig):
    name = "cases.goals"

    def ready(self) -> None:
        from cases.goals.steward import find_steward
        from cases.stewards import FINDERS
        from policies.vocabulary import CaseType

        FINDERS[CaseType.WORK_ACCEPTANCE] = find_steward
