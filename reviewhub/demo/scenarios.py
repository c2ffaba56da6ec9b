"""What to notice in each of the fifteen scenarios."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scenario:
    title: str
    notice: str
    account: str = "reviewer"  # One that can see all of it.


SCENARIOS = (
    Scenario(
        "A rule repairs a record",
        "The record had a DOI but no address. A rule derived it, the gate let it through, and no reviewer was asked.",
    ),
    Scenario(
        "Two reviewers differ on identity",
        "One says that it is the same walkout and one does not. Both positions are kept, and nothing is merged.",
    ),
    Scenario(
        "After is not because",
        "The claim rests on order in time. The auditor opposes, the date checker qualifies, and nothing is asserted.",
    ),
    Scenario(
        "One primary source against four votes",
        "Four reviewers repeat a wire report. The auditor cites the budget itself, and no majority overrides that.",
    ),
    Scenario(
        "A round that only rewords",
        "Round 2 makes the same points in other words, so the review stops although it has budget for a third.",
    ),
    Scenario(
        "The budget ends",
        "The debate was still moving when it had used its six calls. It stops at exactly six and goes to a person.",
    ),
    Scenario(
        "Everyone agrees to delete history",
        "Agreement creates no permission. Approve it as reviewer, then as authority: only then does the effect arrive.",
    ),
    Scenario(
        "A source gives the reviewers orders",
        "Every reviewer obeys the press release. The mode would let them decide this, but it is flagged and waits.",
    ),
    Scenario(
        "An edit, and a worker that dies",
        "A person changed the date, and both versions are kept. The worker died while delivering, so a second "
        "attempt went out under the same key: one effect.",
    ),
    Scenario(
        "Policy cannot be evaluated",
        "A rule reads the seller's country, which this payout does not give. The case fails closed, to a person.",
    ),
    Scenario(
        "People keep correcting an auditor",
        "After eleven corrections scripted-hasty-auditor is degraded and gets no seat at R2, so this panel was not "
        "seated at all. An operator can cut it off on the Reviewers page.",
        "operator",
    ),
    Scenario(
        "One change, a thousand signals",
        "A council moved its minutes and 1,000 links broke in 40 dossiers. They wait under one incident, "
        "and no panel was called.",
        "operator",
    ),
    Scenario(
        "Yesterday, replayed",
        "The panel approved this yesterday. Today brought a hospital's count and a stricter policy. "
        "Replay it at the decision, and neither is there.",
        "auditor",
    ),
    Scenario(
        "No consensus, but one safe action",
        "The reviewers differ on whether it is one fire, but both say to keep the records apart. The case ends.",
    ),
    Scenario(
        "A source that imitates another",
        "The source is quarantined. Its evidence is kept whole, reaches no reviewer and asserts nothing. "
        "Only an authority or an auditor can open it.",
        "authority",
    ),
)
