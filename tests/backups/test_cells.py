from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import orjson
from django.db import connection, models
from django.test.utils import isolate_apps

from reviewhub.backups import tables
from reviewhub.core.fields import DocumentField

KEY = UUID(int=7)
# A field, a value, and its form in a backup, which is the same from either database.
SAMPLES = {
    "key": (models.UUIDField(primary_key=True), KEY, str(KEY)),
    "binary": (models.BinaryField(null=True), b"\x00\xff\\\n", "AP9cCg=="),
    "flag": (models.BooleanField(null=True), False, False),
    "big": (models.BigIntegerField(null=True), -(2**63), -(2**63)),
    "small": (models.PositiveSmallIntegerField(null=True), 3, 3),
    "share": (models.FloatField(null=True), 0.1 + 0.2, "0.30000000000000004"),
    "endless": (models.FloatField(null=True), float("inf"), "inf"),
    "money": (models.DecimalField(max_digits=9, decimal_places=2, null=True), Decimal("48.10"), "48.10"),
    "day": (models.DateField(null=True), date(2030, 1, 2), "2030-01-02"),
    "at": (
        models.DateTimeField(null=True),
        datetime(2030, 1, 2, 3, 4, 5, 6, tzinfo=UTC),
        "2030-01-02T03:04:05.000006+00:00",
    ),
    "hour": (models.TimeField(null=True), time(3, 4, 5, 6), "03:04:05.000006"),
    "span": (models.DurationField(null=True), timedelta(days=-1, microseconds=1), -86_399_999_999),
    "address": (models.GenericIPAddressField(null=True), "::1", "::1"),
    "text": (models.TextField(null=True), "\\N\t%s\r\n😀 ", "\\N\t%s\r\n😀 "),
    "json": (models.JSONField(null=True), {"a": [1, None]}, '{"a": [1, null]}'),
    "document": (DocumentField(null=True), {"z": 1.0, "a": 1}, '{"z":1.0,"a":1}'),
    "parent": (models.ForeignKey("self", models.PROTECT, null=True), None, str(KEY)),
}


@isolate_apps("reviewhub.core")
def test_every_kind_of_column_has_one_form_and_comes_back_unchanged(transactional_db):
    doubled = models.GeneratedField(
        expression=models.F("small") * 2, output_field=models.IntegerField(), db_persist=True
    )
    fields = {name: field for name, (field, _, _) in SAMPLES.items()}
    model = type("Sample", (models.Model,), {"__module__": "reviewhub.core.models", **fields, "doubled": doubled})
    with connection.schema_editor() as editor:
        editor.create_model(model)
    try:
        model.objects.create(**{name: value for name, (_, value, _) in SAMPLES.items()})
        model.objects.update(parent_id=KEY)
        model.objects.create(key=UUID(int=8))
        before = list(model.objects.order_by("key").values())

        (rows,) = orjson.loads(orjson.dumps(list(tables.read_rows(model))))
        tables.empty_table(model)
        tables.write_rows(model, list(tables.columns_of(model)), rows)

        assert min(rows) == [form for _, _, form in SAMPLES.values()]
        assert list(model.objects.order_by("key").values()) == before
    finally:
        with connection.schema_editor() as editor:
            editor.delete_model(model)
