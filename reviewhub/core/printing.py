def printable(text: str) -> str:
    """Output may quote a file, which must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
