import pytest

from reviewhub.configuration.reading import Refused, Source

PLAIN = """\
domains:
  - id: Work
    mode: shadow
    actions:
      Refund: {risk: R3, hazards: [financial]}
    rules:
      - {id: Quiet, when: signal.type == "Zoë", action: IGNORE}
"""


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("shadow", "Shadow")
        .replace("R3", "r3")
        .replace("financial", "FINANCIAL")
        .replace("IGNORE", "ignore"),
        PLAIN.replace("domains", "Domains").replace("rules", "RULES").replace("action:", "Action:"),
        PLAIN + "    description:\n    fixtures:\n",
    ],
    ids=["mark", "utf-16", "crlf", "keywords", "keys", "empty"],
)
def test_configuration_reads_the_same_however_it_was_saved_or_typed(text):
    (pack,) = Source.read("a.yaml", text).content.domains
    assert (pack.id, list(pack.actions), pack.rules[0].id) == ("Work", ["Refund"], "Quiet")
    assert pack == Source.read("a.yaml", PLAIN).content.domains[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.encode("cp1252"), "save it as UTF-8"),
        (PLAIN.replace("    mode", "\tmode"), ":3: .*not tabs"),
        (PLAIN.replace("id: Work", "id:\u00a0Work"), "no-break space"),
        (f"```yaml\n{PLAIN}```", "Remove the lines"),
        (PLAIN + '    description: "\\ud800"\n', ":8: .*surrogate"),
        (PLAIN + "    description: !!binary aGk=\n", ":8: .*only text"),
        (PLAIN + "    description: !!bool x\n", "not valid YAML"),
        (PLAIN + "    Mode: recommend\n", ":8: .*Mode: unknown key"),
    ],
)
def test_what_cannot_be_forgiven_is_explained(text, cause):
    with pytest.raises(Refused, match=cause):
        Source.read("a.yaml", text)


def test_a_rate_may_be_a_percentage():
    (pack,) = Source.read("a.yaml", PLAIN + "    audit_rate: 7%\n    certify: {max_error: 2.5 %}\n").content.domains
    assert (pack.audit_rate, pack.certify.max_error) == (0.07, 0.025)
