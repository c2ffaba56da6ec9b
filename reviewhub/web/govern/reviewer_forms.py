"""One form for each kind of reviewer that the browser may define."""

from typing import Any

from django import forms

from policies.models import Domain
from policies.roles import Role
from policies.vocabulary import SeatRole
from reviewers.spec import KEYS_OF_KIND, KIND_KEYS, Kind, Price, ReviewerSpec
from reviewhub.people.holders import accounts_holding
from reviewhub.web.govern.fields import EntryForm, SecretNameField, code_input, explained, explained_terms, id_field

SERVICES = {
    "openai": "OpenAI, or a compatible server",
    "anthropic": "Anthropic",
    "gemini": "Gemini",
    "ollama": "Ollama",
}
CHECKS = [
    ("dates", explained("Dates", "Order, precision, zones, and evidence from the future")),
    ("sources", explained("Sources", "Missing, circular or not independent, or no primary source")),
    ("policy", explained("Policy", "Forbidden and undeclared actions, hazards and high risk")),
]
CLEARANCES = [
    ("", "The usual for its kind"),
    ("public", "Public evidence only"),
    ("internal", "Public and internal evidence"),
    ("local_only", "Also evidence that must stay local"),
]
PRICES = list(Price.model_fields)
LIMITS = ["timeout", "concurrency", "max_input_chars", "max_output_tokens"]
SEATING = ["roles", "domains", "family", "provider", "clearance"]
SET_ON_SERVER = "Set the variable where the server and its workers run. The secret is never typed or stored here."


def _price(label: str) -> forms.Field:
    return forms.FloatField(label=label, required=False, min_value=0, widget=forms.NumberInput({"placeholder": "0"}))


class ReviewerForm(EntryForm):
    id = id_field("second-opinion")
    service = forms.ChoiceField(choices=list(SERVICES.items()))
    model = forms.CharField(max_length=480, widget=code_input(), help_text="As the service names it.")
    base_url = forms.CharField(
        label="Server address",
        required=False,
        widget=code_input(),
        help_text="Leave it empty for the service's own. For a compatible server, it usually ends in /v1.",
    )
    api_key_env = SecretNameField(
        "MODEL",
        label="Variable that holds the key",
        required=False,
        help_text=f"Leave it empty to use the service's usual variable, on its own host only. {SET_ON_SERVER}",
    )
    instructions = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 3}), help_text="Added to the prompt of each of its roles."
    )
    structured_output = forms.BooleanField(label="Hold replies to a JSON schema", required=False)
    check = forms.ChoiceField(choices=CHECKS, widget=forms.RadioSelect)
    url = forms.CharField(label="Address", widget=code_input("https://review.example.com/cases"))
    secret_env = SecretNameField(
        "SERVICE", label="Variable that holds its bearer token", required=False, help_text=f"Optional. {SET_ON_SERVER}"
    )
    account = forms.ChoiceField(help_text="An account with the agent role. Add one under People and tokens.")

    roles = forms.MultipleChoiceField(choices=explained_terms("seat"), widget=forms.CheckboxSelectMultiple)
    domains = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="With none ticked, it sits in every domain."
    )
    family = forms.CharField(
        label="Model family", required=False, max_length=500, help_text="Reviewers of one family tend to err alike."
    )
    provider = forms.CharField(required=False, max_length=500, help_text="A policy can allow only some providers.")
    clearance = forms.ChoiceField(label="May read", choices=CLEARANCES, required=False)

    timeout = forms.FloatField(label="Seconds for one answer", required=False)
    concurrency = forms.IntegerField(label="Calls at once, from one worker", required=False)
    max_input_chars = forms.IntegerField(label="Longest case, in characters", required=False)
    max_output_tokens = forms.IntegerField(label="Longest reply, in tokens", required=False)
    per_call = _price("Dollars a call")
    per_million_input_tokens = _price("Dollars a million tokens in")
    per_million_output_tokens = _price("Dollars a million tokens out")

    def __init__(self, data: Any, kind: Kind, stored: dict[str, Any] | None = None, based_on: str = "") -> None:
        stored = stored or {"kind": kind.value}
        initial = {"structured_output": stored.get("structured_output") is not False, **stored.get("price", {})}
        if kind == Kind.LLM:
            initial["service"], _, initial["model"] = stored.get("model", "").partition(":")
        if kind != Kind.CHECK:
            initial["roles"] = stored.get("roles", [SeatRole.PRIMARY.value])
        super().__init__(data, stored, based_on, **initial)
        self.kind = kind
        foreign = KIND_KEYS - {key for keys in KEYS_OF_KIND[kind] for key in keys}
        for name in foreign | (
            set() if kind == Kind.LLM else {"service", *PRICES[1:]} - stored.get("price", {}).keys()
        ):
            self.fields.pop(name, None)
        self._fit_to_kind()
        self._offer("domains", Domain.objects.values_list("id", flat=True), stored.get("domains") or ())

    def _offer(self, name: str, *values: Any) -> None:
        self.fields[name].choices = [(value, value) for value in sorted(set().union(*values))]  # type: ignore[attr-defined]

    def _fit_to_kind(self) -> None:
        usual = ReviewerSpec.model_construct(id="", kind=self.kind)
        shown = {"timeout": usual.seconds_allowed, "concurrency": usual.slots, "max_output_tokens": usual.output_limit}
        for name in shown.keys() & self.fields.keys():
            self.fields[name].widget.attrs["placeholder"] = shown[name]
        if self.kind == Kind.LOCAL:
            self.fields["model"].required = False
            self.fields["model"].help_text = "A DeBERTa-v3 entailment model, or its folder. The default reads English."
        elif self.kind == Kind.CHECK:
            self.fields["roles"].required = False
            self.fields["roles"].help_text = "With none ticked, it takes the role that fits the check."
        elif self.kind == Kind.EXTERNAL:
            agents = accounts_holding([Role.AGENT.codename]).values_list("username", flat=True)
            self._offer("account", agents, filter(None, [self.stored.get("account")]))

    def _among(self, names: list[str]) -> list[forms.BoundField]:
        return [self[name] for name in names if name in self.fields]

    def connection(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in (*SEATING, *LIMITS, *PRICES)]

    def limits(self) -> list[forms.BoundField]:
        return self._among(LIMITS + PRICES)

    def limits_matter(self) -> bool:
        return any(field.errors or field.value() not in (None, "") for field in self.limits())

    def document(self) -> dict[str, Any]:
        document = {key: value for key, value in super().document().items() if key not in ("service", "price", *PRICES)}
        if price := {name: value for name in PRICES if (value := self.cleaned_data.get(name)) is not None}:
            document["price"] = price
        if self.kind == Kind.LLM:
            document["model"] = f"{self.cleaned_data['service']}:{self.cleaned_data['model']}"
        if "instructions" in document:
            document["instructions"] = document["instructions"].replace("\r\n", "\n")
        return document
