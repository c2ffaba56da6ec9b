"""The forms of a channel and of a subscription."""

from typing import Any

from django import forms
from django.utils.safestring import mark_safe

from policies.models import Domain
from policies.vocabulary import Priority
from reviewhub.outreach.shapes import Channel, Section, Subscription, Topic
from reviewhub.web.govern.fields import EntryForm, SecretNameField, code_input, explained, id_field

TOPICS = {
    Topic.NEEDS_YOU: ("A case needs a decision", "For those who can decide it: its assignees, if it has any."),
    Topic.SLA: ("An SLA was missed", "For those who can decide the case, and operators."),
    Topic.BREAKER: ("A breaker opened", "For operators and admins."),
    Topic.INCIDENT: ("An incident began", "Also a storm or an emergency stop. For operators."),
    Topic.GOAL: ("A goal is stuck or has ended", "For the person who set it."),
}
AUDIENCES = {
    "team": ("A team", "One message, to the room or the address in the URL."),
    "people": ("Each person whom it concerns", "By email, so the URL is that of a mail server. Each can opt out."),
}


def topics_field(label: str, *, required: bool) -> forms.Field:
    choices = [(topic.value, explained(*said)) for topic, said in TOPICS.items()]
    return forms.MultipleChoiceField(
        label=label, choices=choices, required=required, widget=forms.CheckboxSelectMultiple
    )


class WordsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return str(value or "").replace(",", " ").split()


class OutletForm(EntryForm):
    shape: type[Channel] | type[Subscription]
    shown_at_first: tuple[str, ...] = ()

    domains = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="With none ticked, all domains."
    )
    enabled = forms.BooleanField(label="Turned on", required=False)

    def __init__(self, data: Any, stored: dict[str, Any], based_on: str = "") -> None:
        usual = {name: self.shape.model_fields[name].default for name in ("enabled", *self.shown_at_first)}
        super().__init__(data, stored, based_on, **usual | stored)
        names = sorted({*Domain.objects.values_list("id", flat=True), *(stored.get("domains") or ())})
        self.fields["domains"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        self.order_fields([name for name in self.fields if name not in OutletForm.base_fields])


class ChannelForm(OutletForm):
    shape, shown_at_first = Channel, ("to", "about", "priority")

    id = id_field("team-chat")
    url_env = SecretNameField(
        "SLACK",
        label="Variable that holds its Apprise URL",
        help_text=mark_safe(
            "Set it for the server and workers, to a URL such as <code>slack://A/B/C</code> or "
            "<code>mailtos://user:password@example.com</code>. The URL is never typed or stored here."
        ),
    )
    to = forms.ChoiceField(
        label="Send to",
        choices=[(name, explained(*said)) for name, said in AUDIENCES.items()],
        widget=forms.RadioSelect,
    )
    about = topics_field("When", required=True)
    priority = forms.ChoiceField(
        label="Cases of priority",
        choices=[(level.value, {"P0": "P0 only", "P4": "Any"}.get(level, f"P0 to {level}")) for level in Priority],
    )
    every = forms.CharField(
        label="Send only a digest, every",
        required=False,
        widget=code_input("1d"),
        help_text="Such as 15m, 4h or 1d. If empty, news goes at once, and as digests only in a storm.",
    )
    at = forms.RegexField(
        r"^([01]?[0-9]|2[0-3]):[0-5][0-9]\Z",
        label="Counted from",
        required=False,
        strip=True,
        widget=code_input("00:00"),
        error_messages={"invalid": "Give a time of day such as 09:00."},
    )
    zone = forms.CharField(label="In the time zone", required=False, widget=code_input("UTC"))


class SubscriptionForm(OutletForm):
    shape = Subscription

    id = id_field("warehouse")
    url = forms.CharField(label="Address", widget=code_input("https://warehouse.example.com/events"))
    secret_env = SecretNameField(
        "WAREHOUSE",
        label="Variable that holds the signing secret",
        help_text=mark_safe(
            "Make one with <code>openssl rand -base64 32</code>, and set it for the server and workers."
        ),
    )
    account = forms.CharField(
        label="Account", widget=code_input(), help_text="It gets the events of the cases that this account may read."
    )
    events = WordsField(
        label="Kinds of event",
        required=False,
        widget=code_input("review_case.decided, effect.*"),
        help_text="If empty, all.",
    )


FORMS: dict[str, type[OutletForm]] = {Section.NOTIFICATIONS: ChannelForm, Section.SUBSCRIPTIONS: SubscriptionForm}
