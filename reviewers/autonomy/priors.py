"""What is assumed of reviewers before any label. Pages read these without loading numpy."""

# Weights for: the side taken; the side times the stated confidence; having voted; having abstained.
# A vote is taken to be right about 7 times in 10, a little more if its author is sure.
CAUTIOUS = (0.85, 0.25, 0.0, 0.0)
USUAL_CONFIDENCE = 2.2  # In log-odds: 90%.
LEAST_STATED, MOST_STATED = 0.4, 0.995

# How far the errors of two reviewers go together.
SAME_MODEL = 0.9
ANY_OTHER = 0.5
