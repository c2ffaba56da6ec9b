"""Uploading a file, and following its import."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render

from policies.roles import Ability
from reviewhub.importing import uploads
from reviewhub.importing.importer import Tally
from reviewhub.web.pages import GET_OR_POST, POST, PageRequest, errors_into, page
from reviewhub.web.paging import page_of
from reviewhub.web.review.filters import domains_for

ENCODINGS = {
    "utf-8": "UTF-8",
    "windows-1252": "Western European (Windows-1252)",
    "windows-1250": "Central European (Windows-1250)",
    "windows-1251": "Cyrillic (Windows-1251)",
    "windows-1253": "Greek (Windows-1253)",
    "windows-1254": "Turkish (Windows-1254)",
    "windows-1255": "Hebrew (Windows-1255)",
    "windows-1256": "Arabic (Windows-1256)",
    "gb18030": "Simplified Chinese (GBK)",
    "big5": "Traditional Chinese (Big5)",
    "shift_jis": "Japanese (Shift JIS)",
    "euc-kr": "Korean (EUC-KR)",
    "macintosh": "Mac Roman",
    "utf-16": "UTF-16",
}
AS_SHOWN = ("", "As the file shows")


class Reading(forms.Form):
    """Each field has the name of the option that a refusal may ask for."""

    rename = forms.CharField(label="Column that holds the statement", required=False, max_length=200)
    dates = forms.ChoiceField(
        label="01/02/2027 means",
        required=False,
        choices=[AS_SHOWN, ("day-first", "1 February"), ("month-first", "2 January")],
    )
    decimal = forms.ChoiceField(
        label="Decimal mark",
        required=False,
        choices=[AS_SHOWN, ("point", "Point, as in 1,234.5"), ("comma", "Comma, as in 1.234,5")],
    )
    encoding = forms.ChoiceField(label="Encoding", required=False, choices=list(ENCODINGS.items()))

    def insist_on(self, name: str) -> None:
        asked = self.fields[name]
        asked.required = True
        if isinstance(asked, forms.ChoiceField):
            asked.choices = [("", "Choose one"), *(pair for pair in asked.widget.choices if pair[0])]

    def options(self) -> dict[str, Any]:
        """Only those that were given."""
        given = self.cleaned_data
        options = {"date_order": given["dates"], "decimal": given["decimal"], "encoding": given["encoding"]}
        options["rename"] = given["rename"] and {given["rename"]: "statement"}
        return {name: value for name, value in options.items() if value}


class UploadForm(Reading):
    file = forms.FileField(
        max_length=255,
        help_text=f"CSV, JSON Lines or JSON, of up to {uploads.MOST_BYTES // 10**6} MB and {uploads.MOST_ROWS:,} rows.",
        widget=forms.FileInput({"data-most-bytes": uploads.MOST_BYTES, "data-too-large": uploads.TOO_LARGE}),
    )
    domain = forms.ChoiceField()
    past = forms.BooleanField(
        label="These are past decisions",
        required=False,
        help_text="The panel is measured against the column truth. Nobody is asked again, and nothing runs.",
    )

    def __init__(self, request: PageRequest) -> None:
        sent = (request.POST, request.FILES) if request.method == "POST" else ()
        super().__init__(*sent, initial={"domain": request.GET.get("domain")})  # type: ignore[misc]
        self.fields["domain"].choices = [(name, name) for name in domains_for(request.access, Ability.SUBMIT)]  # type: ignore[attr-defined]


@page(who=(Ability.SUBMIT,), methods=GET_OR_POST)
def new_import(request: PageRequest) -> HttpResponse:
    form = UploadForm(request)
    if form.is_valid():
        with errors_into(form):
            file, domain = form.cleaned_data["file"], form.cleaned_data["domain"]
            options = form.options() | {"past": form.cleaned_data["past"]}
            return redirect("one_import", uploads.upload_file(request.access, file, file.name, domain, options).id)
    context = {"form": form, "page": page_of(request, uploads.uploads_of(request.access), size=20)}
    return render(request, "transfer/import.html", context, status=400 if form.is_bound else 200)


@page(who=(Ability.SUBMIT,), methods=GET_OR_POST)
def one_import(request: PageRequest, number: int) -> HttpResponse:
    upload = uploads.find_upload(request.access, number)
    form = Reading(request.POST if request.method == "POST" else None)
    if upload.needs:
        form.insist_on(upload.needs)
    if form.is_valid():
        uploads.read_again(request.access, number, upload.options | form.options())
        return redirect("one_import", number)
    context = {
        "upload": upload,
        "tally": Tally(**upload.tally) if upload.tally else None,
        "question": form[upload.needs] if upload.needs else None,
        "page": page_of(request, upload.refused_rows.all(), ("line",)),
    }
    return render(request, "transfer/one_import.html", context, status=400 if form.is_bound else 200)


@page(who=(Ability.SUBMIT,), methods=POST)
def stop_import(request: PageRequest, number: int) -> HttpResponse:
    uploads.stop_upload(request.access, number)
    return redirect("one_import", number)
