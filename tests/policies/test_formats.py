import pytest

from policies.schemas import ParamsCheck


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2030-01-02", "2030-02-30"),
        ("date-time", "2030-01-02T12:00:00+01:00", "tomorrow"),
        ("time", "12:00:00Z", "noon"),
        ("email", "ada@example.com", "ada"),
        ("hostname", "db-1.example.com", "db; reboot"),
        ("ipv4", "192.0.2.1", "192.0.2"),
        ("ipv6", "2001:db8::1", "2001:db8"),
        ("uri", "https://example.com/a?b=c", "example.com/a b"),
        ("uuid", "7f0c5d1e-4b7a-4c58-9c1e-2f6a8b3d9e10", "7f0c"),
    ],
)
def test_the_format_of_a_parameter_is_checked(name, good, bad):
    check = ParamsCheck({"properties": {"value": {"type": "string", "format": name}}})
    assert check.fault_in({"value": good}) is None
    assert check.fault_in({"value": bad}) == ("params.value", f"{bad!r} is not a {name!r}")
