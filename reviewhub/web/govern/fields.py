"""Form fields that several of the admin's forms share."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.html import format_html

from reviewhub.core.secrets import PREFIX
from reviewhub.web.govern.wording import TERMS

CODE = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


def code_input(example: str = "") -> forms.TextInput:
    return forms.TextInput(CODE | ({"placeholder": example} if example else {}))


def explained(name: str, sentence: str) -> str:
    return format_html('{}<span class="sub">{}</span>', name, sentence)


def explained_terms(kind: str, codes: Iterable[str] | None = None) -> list[tuple[str, str]]:
    return [(str(code), explained(*TERMS[kind][code])) for code in codes or TERMS[kind]]


def id_field(example: str) -> forms.Field:
    rule = "Use letters, digits, dots, dashes and underscores, and start with a letter or a digit."
    return forms.RegexField(
        r"^[A-Za-z0-9][A-Za-z0-9_.-]*\Z",
        max_length=64,
        strip=True,
        label="Name",
        help_text="It cannot be changed later.",
        error_messages={"invalid": rule},
        widget=code_input(example),
    )


class SecretNameField(forms.CharField):
    """Takes the name of a variable. What does not look like one may be the secret itself, and is never sent back."""

    NAME = re.compile(rf"{PREFIX}\w*|[A-Z]+_API_KEY", re.ASCII)

    def __init__(self, example: str, **options: Any) -> None:
        super().__init__(max_length=200, widget=code_input(PREFIX + example), **options)

    def validate(self, value: str) -> None:
        super().validate(value)
        if value and not self.NAME.fullmatch(value):
            raise forms.ValidationError(f"Give the name of a variable that starts with {PREFIX}, never the secret.")

    def bound_data(self, data: str | None, initial: Any) -> str:
        return data if data and self.NAME.fullmatch(data.strip()) else ""


class EntryForm(forms.Form):
    """Edits one entry of configuration, and leaves as written whatever was not changed."""

    based_on = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, stored: dict[str, Any], based_on: str = "", **initial: Any) -> None:
        super().__init__(data, initial=stored | initial | {"based_on": based_on})
        self.stored = stored
        if based_on:
            del self.fields["id"]

    def document(self) -> dict[str, Any]:
        names = self.changed_data if "id" not in self.fields else self.fields
        merged = self.stored | {name: self.cleaned_data[name] for name in names if name != "based_on"}
        return {key: value for key, value in merged.items() if value not in (None, "", [])}


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="It is kept in the history, with your name.")
