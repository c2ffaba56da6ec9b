import pytest

from cases.models import TrailStep
from reviewhub.core.errors import Problem


@pytest.mark.tampers
def test_a_checkpoint_replaces_only_one_that_still_holds(hub, command, tmp_path):
    checkpoint = tmp_path / "checkpoint.json"
    command("audit", "checkpoint", checkpoint)
    checkpoint.write_text(checkpoint.read_text(), encoding="utf-8-sig")
    case_id = hub.submitter.ok("signals", statement="It is so.")["case_id"]
    assert "of 1 trails" in command("audit", "checkpoint", checkpoint)

    kept = checkpoint.read_bytes()
    TrailStep.objects.all().delete()
    with pytest.raises(Problem, match=f"{case_id}: it had"):
        command("audit", "checkpoint", checkpoint)
    assert checkpoint.read_bytes() == kept


def test_a_checkpoint_overwrites_no_other_file(hub, command, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine.")
    with pytest.raises(Problem, match="not a checkpoint"):
        command("audit", "checkpoint", notes)
    assert notes.read_text() == "Mine."
