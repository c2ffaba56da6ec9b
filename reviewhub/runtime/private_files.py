"""Files that hold cases or keys are for their owner alone."""

from pathlib import Path


def create_private_file(path: Path) -> Path:
    # An existing file is never opened: closing it would drop the locks that SQLite holds on it in this process.
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    return path
