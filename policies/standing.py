from reviewhub.core.shapes import Shape


class StandingPolicy(Shape):
    """What outside agents may do in a domain, and how that is earned and lost."""
