import codecs
import io
import json

import pytest

from cases.models import Case, Evidence, Signal
from policies.access import Access
from reviewers.models import Label, Reviewer
from reviewhub.core.errors import Forbidden, Invalid
from reviewhub.importing import importer, json_lines
from reviewhub.importing.importer import import_file, importer_access
from reviewhub.importing.reading import Options

TABLE = 'statement,amount,occurred_at\n"Zoë\'s parcel, lost",48.5,2027-01-14\nSecond,12,2026-12-03\n'
READ = [("Zoë's parcel, lost", {"amount": 48.5}, "2027-01-14"), ("Second", {"amount": 12}, "2026-12-03")]


def run(content, name="rows.csv", domain="default", access=None, **options):
    file, bad = io.BytesIO(content.encode() if isinstance(content, str) else content), []
    tally = import_file(
        access or importer_access(domain), file, name, domain, Options(**options), on_bad_row=bad.append
    )
    return tally, {row.line: row.cause for row in bad}


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def stored(field):
    return [signal.body.get(field) for signal in Signal.objects.order_by("case_id")]


def column(name, *cells, separator=",", **options):
    rows = "".join(f'Row {number}{separator}"{cell}"\n' for number, cell in enumerate(cells))
    return run(f"statement{separator}{name}\n{rows}", **options)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        codecs.BOM_UTF8 + TABLE.encode(),
        TABLE.replace(",", "\t").replace("\t lost", ", lost").encode("utf-16"),
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        "\n" + TABLE.replace("\n", "\n\n,,\n"),
        TABLE.replace("statement,amount,occurred_at", " Statement , amount,Occurred At"),
        'Claims, by "type\nExported on Monday,,\n\n' + TABLE,
        "sep=;\nstatement;amount;occurred_at\nZoë's parcel, lost;48,5;14.01.2027\nSecond;12;03.12.2026",
        "statement|amount|occurred_at\nZoë's parcel, lost|48.5|Jan 14, 2027\nSecond|12|2026/12/03\n",
        TABLE.replace("\nSecond", "\n\ufeffstatement,amount,occurred_at\nSecond"),
        f"```csv\n{TABLE}```\n",
    ],
    ids=["plain", "mark", "utf-16", "crlf", "cr", "blank", "case", "title", "semicolons", "bars", "joined", "fenced"],
)
def test_a_table_reads_the_same_however_it_was_saved(hub, content):
    assert run(content)[1] == {}
    dates = [moment[:10] for moment in stored("occurred_at")]
    assert list(zip(stored("statement"), stored("attributes"), dates, strict=True)) == READ


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2.50", "1e3", "1.234"], [1, -2.5, 1000, 1.234]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["(3.25)", "4-", "１２", "1 200"], [-3.25, -4, 12, 1200]),
        (["007", "12"], ["007", "12"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["0.1234567890123456789", "1"], ["0.1234567890123456789", "1"]),
        (["+4930123456", "1"], ["+4930123456", "1"]),
        (["10²", "NaN"], ["10²", "NaN"]),
        (["TRUE", "false"], [True, False]),
        (["true", "maybe"], ["true", "maybe"]),
    ],
)
def test_a_column_is_numbers_only_if_all_of_it_is_and_no_digit_is_lost(hub, cells, values):
    column("n", *cells)
    assert [attributes["n"] for attributes in stored("attributes")] == values


def test_one_column_can_show_how_another_spells_its_numbers_and_dates(hub):
    run("type;amount;count;occurred_at;expires_at\nx;12,25;1.200;14/01/2027;01/02/2031\n")
    assert (stored("attributes"), stored("expires_at")) == (
        [{"amount": 12.25, "count": 1200}],
        ["2031-02-01T00:00:00Z"],
    )


def test_the_dates_of_evidence_may_be_spelled_too_and_stay_as_precise_as_they_were(hub):
    item = {"text": "A", "published_at": "30/12/2026", "observed_at": "01/02/2027 10:30", "valid_from": "2026-12"}
    assert run("```json\n" + lines({"type": "x", "evidence": [item]}) + "```\n", "-")[1] == {}
    dates = {"published_at": "2026-12-30", "observed_at": "2027-02-01T10:30:00", "valid_from": "2026-12"}
    assert Evidence.objects.get().dates == dates


@pytest.mark.parametrize("odd", ["n/a", "$5"])
def test_a_column_that_is_nearly_numbers_gets_a_note(hub, odd):
    tally, _ = column("amount", "1", "2", odd)
    assert tally.notes == [f"The column amount is kept as text, because line 4 holds '{odd}'."]


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        (["01/02/2027", "13/02/2027"], ["2027-02-01T00:00:00Z", "2027-02-13T00:00:00Z"]),
        (["01/02/2027", "2/13/2027 5:30 PM"], ["2027-01-02T00:00:00Z", "2027-02-13T17:30:00Z"]),
        (["2027/01/02", "2 Jan 2027 10:00 GMT+2"], ["2027-01-02T00:00:00Z", "2027-01-02T08:00:00Z"]),
        (["2027-01-02 10:00:00 UTC", "05.05.2027"], ["2027-01-02T10:00:00Z", "2027-05-05T00:00:00Z"]),
    ],
)
def test_a_column_of_dates_shows_its_own_order(hub, cells, moments):
    column("occurred_at", *cells)
    assert stored("occurred_at") == moments


@pytest.mark.parametrize("cell", ["46389", "January 2027", "10:30", "2 Jan 2027 10:00 CST", "31/02/2027", "soon"])
def test_a_date_is_never_completed_by_guessing(hub, cell):
    _, bad = column("occurred_at", "2027-01-02", cell)
    assert list(bad) == [3]
    assert repr(cell) in bad[3]


@pytest.mark.parametrize(
    ("name", "cell", "option", "field", "value"),
    [
        ("occurred_at", "01/02/2027", {"date_order": "day-first"}, "occurred_at", "2027-02-01T00:00:00Z"),
        ("occurred_at", "01/02/2027", {"date_order": "month-first"}, "occurred_at", "2027-01-02T00:00:00Z"),
        ("n", "1,234", {"decimal": "comma"}, "attributes", {"n": 1.234}),
        ("n", "1,234", {"decimal": "point"}, "attributes", {"n": 1234}),
    ],
)
def test_an_ambiguous_file_is_refused_whole_until_an_option_settles_it(hub, name, cell, option, field, value):
    with pytest.raises(Invalid, match=f"Line 2: {name} '{cell}' may be .* or .*Pass --"):
        column(name, cell)
    assert stored(field) == []
    column(name, cell, **option)
    assert stored(field) == [value]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "\n\n", "empty"),
        ("a.csv", "statement\n", "no rows"),
        ("a.csv", "claim,label\nA,b\n", "has: claim, label.*--rename"),
        ("a.csv", "statement,Statement\nA,B\n", "two columns are named statement"),
        ("a.csv", "statement\nFine\nZoë\n".encode("cp1252"), "Line 3 is not utf-8.*--encoding"),
        ("a.csv", "statement\nFine\n".encode("utf-16-le"), "--encoding utf-16"),
        ("a.xlsx", b"PK\x03\x04\xff", "workbook"),
        ("a.json", "[]", "no rows"),
        ("a.json", '[\r{"statement": "A"},\r{\r"statement" "B"}\r]', "Line 4: this is not valid JSON"),
        ("a.json", '[{"statement": "A"},', "cut short"),
        pytest.param("a.json", "[" + '{"a":' * 100_000, "nested", id="deep"),
    ],
)
def test_a_file_that_cannot_be_read_says_why_and_stores_nothing(hub, name, content, cause):
    with pytest.raises(Invalid, match=cause):
        run(content, name)
    assert not Signal.objects.exists()


def test_an_encoding_and_a_column_can_be_named(hub):
    run("Claim\nZoë\n".encode("cp1252"), encoding="windows-1252", rename={"claim": "statement"})
    assert stored("statement") == ["Zoë"]


def test_bad_rows_of_a_table_are_named_by_line_and_the_others_are_kept(hub):
    tally, bad = run(
        'statement,risk\n"Two\nlines",r2\n"Unclosed,R1\nGood,\nOdd,R9\nToo,many,cells\n,R1\nTotal,12\nLast\n'
    )
    assert stored("statement") == ["Two\nlines", "Good", "Last"]
    expected = {4: "quote", 6: "risk", 7: "3 cells", 8: "needs a statement", 9: "total"}
    assert {line: word for line, word in expected.items() if word in bad[line]} == expected
    assert (tally.total, tally.added, tally.bad) == (8, 3, 5)


def test_bad_lines_of_json_are_named_and_the_others_are_kept(hub):
    content = '\ufeff{"statement": "A\u2028B"}\r\n\r\n{"statement": \n[1]\n{"type": "x", "n": NaN}\n{"Statement": "C"}'
    _, bad = run(content, "-")
    assert stored("statement") == ["A\u2028B", "C"]
    assert list(bad) == [3, 4, 5]
    assert "not valid JSON" in bad[3]


ITEMS = [{"statement": "A ] },"}, 7, {"statement": "B", "risk": "R9"}, {"statement": "Zoë", "tags": [[1], []]}]


@pytest.mark.parametrize(
    ("content", "bad_lines"),
    [
        (json.dumps(ITEMS), [2, 3]),
        (json.dumps(ITEMS, indent=2).replace("\n", "\r\n").encode("utf-16"), [5, 6]),
        (f"```json\n{json.dumps(ITEMS, indent=2)}\n```", [6, 7]),
        ("\n".join(json.dumps(item, indent=2) for item in ITEMS), [4, 5]),
    ],
    ids=["one line", "powershell", "fenced", "jq"],
)
def test_a_json_list_is_read_a_stretch_at_a_time_and_repeats_no_line_of_the_same_rows(
    hub, monkeypatch, content, bad_lines
):
    monkeypatch.setattr(json_lines, "LONGEST_ITEM", 120)
    assert list(run(content, "-")[1]) == bad_lines
    assert (stored("statement"), stored("attributes")[1]) == (["A ] },", "Zoë"], {"tags": [[1], []]})
    assert run(lines(*ITEMS), "a.jsonl")[0].repeated == 2


def test_cells_can_hold_evidence_and_effects(hub):
    effects = '"[{""action"": ""refund"", ""params"": {""amount"": 5}}]"'
    run(f"statement,evidence,effects\nA,[1] The log says so.,{effects}\nB,https://example.com/b,\n")
    assert list(Evidence.objects.order_by("case_id").values_list("text", "url")) == [
        ("[1] The log says so.", ""),
        ("", "https://example.com/b"),
    ]
    assert stored("effects") == [[{"action": "refund", "params": {"amount": 5}}], None]


def test_other_keys_become_attributes_and_the_named_domain_wins(hub):
    tally, _ = run(lines({"statement": "A", "Team": "x", "attributes": {"n": 1}, "domain": "example.com"}), "a.jsonl")
    assert stored("attributes") == [{"n": 1, "Team": "x", "domain": "example.com"}]
    assert Case.objects.get().domain_id == "default"
    assert "own domain" in tally.notes[0]


def test_identical_rows_are_each_imported_once_across_batches_and_runs(hub, monkeypatch):
    monkeypatch.setattr(importer, "BATCH_ROWS", 2)
    content = "statement,n\nSame,1\nOther,2\nSame,1\nSame,1\n"
    assert run(content)[0].added == 4
    again, _ = run(content)
    assert (again.added, again.repeated) == (0, 4)
    longer, bad = run(content + "Same,1\nNew,n/a\n")
    assert (longer.added, longer.repeated, bad) == (2, 4, {})
    assert Case.objects.count() == 6


def test_an_id_that_comes_with_another_body_is_a_bad_row(hub):
    tally, bad = run("id,statement\n1,A\n1,A\n1,B\n")
    assert (tally.added, tally.repeated) == (1, 1)
    assert "another body" in bad[4]


def test_truth_reaches_no_reviewer_or_rule_and_is_kept_as_a_label_that_no_breaker_counts(hub):
    peeking = {"id": "peek", "when": "has(signal.attributes.truth) || has(signal.attributes.Truth)", "action": "IGNORE"}
    hub.configure(["first"], rules=[peeking])
    content = lines(
        {"statement": "A", "Truth": "disputed"},
        {"statement": "B", "attributes": {"truth": False}},
        {"statement": "C", "truth": None},
    )
    for _ in range(2):
        run(content, "a.jsonl", "work")
        hub.run()
    assert [(brief.statement, brief.attributes) for _, brief in hub.briefs] == [("A", {}), ("B", {}), ("C", {})]
    assert "disputed" not in json.dumps(list(Signal.objects.values_list("body")))
    labels = [(Case.objects.get(id=one.case_id).statement, one.truth, one.judgement) for one in Label.objects.all()]
    assert sorted(labels) == [("A", "disputed", "correct"), ("B", "oppose", "correct")]
    assert Reviewer.objects.get().recent_labels == ""


def test_an_import_is_no_storm(hub):
    hub.configure(storm={"cases": 2})
    run("statement\n" + "".join(f"Claim {number}\n" for number in range(6)), domain="work")
    assert list(Case.objects.values_list("status", flat=True)) == ["OPEN"] * 6


def test_the_built_in_account_holds_nothing(hub):
    run(TABLE)
    account = Case.objects.first().submitter
    assert (account.is_program, account.has_usable_password(), account.tokens.count()) == (True, False, 0)
    assert Access.of(account).grants == frozenset()


def test_an_account_imports_only_where_it_may_send(hub):
    hub.configure()
    sender = hub.account("loader", "submitter", domains=["work"])
    with pytest.raises(Forbidden):
        run(TABLE, access=sender.access)
    run(TABLE, domain="work", access=sender.access)
    assert {case.submitter for case in Case.objects.all()} == {sender.account}
