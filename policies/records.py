from reviewhub.core.shapes import Shape


class RecordPolicy(Shape):
    """How a domain curates its records."""
