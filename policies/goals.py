from reviewhub.core.shapes import Shape


class GoalPolicy(Shape):
    """How a domain judges its agents' work."""
