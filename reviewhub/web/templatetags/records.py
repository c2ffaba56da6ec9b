"""A record's statuses and changes in plain words."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from effects.records.lifecycle import Change, Status, id_of_record, label_of_record

TONES = {
    Status.CANDIDATE: "info",
    Status.ASSERTED: "good",
    Status.DISPUTED: "warn",
    Status.REJECTED: "bad",
    Status.RETRACTED: "bad",
}
CHANGES = {
    Change.SUBMITTED: "Submitted",
    Change.RESUBMITTED: "Submitted again",
    Change.ASSERTED: "Asserted",
    Change.REJECTED: "Rejected",
    Change.DROPPED: "Dropped, as its case ended without asserting it",
    Change.QUALIFIED: "Qualified",
    Change.DISPUTED: "Disputed",
    Change.UPHELD: "Upheld against the dispute",
    Change.RETRACTED: "Retracted",
    Change.SUPERSEDED: "Superseded",
    Change.MERGED: "Merged",
    Change.ABSORBED: "Took in a duplicate",
    Change.SPLIT: "Split",
}
RELATED = {
    Change.ASSERTED: "in place of",
    Change.SUPERSEDED: "by",
    Change.MERGED: "into",
    Change.SPLIT: "into",
    Change.QUALIFIED: "in the merged record",
}

register = template.Library()
register.filter("record_label", label_of_record)
register.filter("is_record", id_of_record)


@register.simple_tag
def record_badge(status: Status) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', TONES.get(status, ""), status.capitalize())


@register.filter
def change_words(change: Change) -> str:
    return CHANGES[change]


@register.filter
def related_words(change: Change) -> str:
    return RELATED.get(change, "")
