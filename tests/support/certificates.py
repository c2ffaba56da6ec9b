import subprocess

from tests.support.programs import find


class Certificate:
    """Signed by itself, for a `name` such as DNS:localhost or IP:127.0.0.1."""

    def __init__(self, folder, name):
        self.file, self.key = folder / "review.crt", folder / "review.key"
        making = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={name}"
        command = [find("openssl"), *making.split(), "-keyout", self.key, "-out", self.file]
        subprocess.run(command, check=True, capture_output=True)
