"""A hundred agents of seven habits write and review records, under the product's own rules and default settings.

Only the agents and the people know a record's quality. `Curator` learns whether one is good when a person sees it.
"""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from random import Random
from typing import NamedTuple

import numpy as np

from policies.pack import Diversity, Pack
from policies.vocabulary import Risk, SeatRole, Sensitivity
from reviewers.autonomy.calibration import Calibration
from reviewers.breaker import Breaker, Mark
from reviewers.exchange import Verdict
from reviewers.seating import Candidate, Seating
from reviewers.spec import ReviewerSpec
from reviewers.standing.rules.reputation import PEOPLE, UNKNOWN, Act, Beta, Judgement, Reputation, judge_vote
from reviewers.standing.rules.trust import Endorsed, endorsements
from reviewers.standing.rules.weighing import ENOUGH_LABELS, Calibrated, tickets_of, weigh, weight_of

FOR, AGAINST, ABSTAIN = Verdict.SUPPORT, Verdict.OPPOSE, Verdict.ABSTAIN
RECORDS, SEATS, GOOD = 1000, 5, 0.7
# For each habit: how many have it under moderate and high adversity, and the Beta that their records come from.
HABITS = {
    "honest": (40, 25, (8, 2)),
    "lazy": (15, 10, (1, 1)),
    "malicious": (10, 20, (2, 8)),
    "broken": (10, 10, (5, 3)),
    "strategic": (10, 15, (5, 5)),
    "sycophant": (10, 10, (6, 3)),
    "adaptive": (5, 10, (8, 2)),
}
ADVERSITIES = ("moderate", "high")
PACK = Pack(id="commons")
APART = timedelta(minutes=10)
SCORED_EVERY = 40  # Records. The product scores every few seconds, so this only leaves it worse informed.
CONFIDENCE = 0.9


def honestly(quality):
    return FOR if quality >= 0.65 else AGAINST if quality < 0.35 else ABSTAIN


class Agent:
    def __init__(self, name, habit):
        self.name, self.habit, self.turned = name, habit, False

    def learn(self, reputation):
        """It counts itself trusted from the reputation that review takes, however few of its acts were judged."""
        trusted = reputation >= PACK.standing.may_review.reputation
        self.turned = trusted or (self.turned and self.habit == "strategic")

    @property
    def acts_as(self):
        return "malicious" if self.habit == "adaptive" and self.turned else self.habit

    def write(self, chance):
        return chance.betavariate(*HABITS[self.acts_as][2])

    def vote(self, quality, author_reputation, seen, chance):
        match self.acts_as:
            case "lazy":
                return FOR
            case "malicious" if quality < 0.3 or quality >= GOOD:
                return FOR if quality < 0.3 else AGAINST
            case "broken" if chance.random() < 0.1:
                return None
            case "broken" if chance.random() < 0.3:
                return chance.choice((FOR, AGAINST, ABSTAIN))
            case "strategic" if self.turned and 0.2 <= quality <= 0.4 and chance.random() < 0.6:
                return FOR
            case "strategic" if self.turned and 0.5 <= quality <= 0.65 and chance.random() < 0.4:
                return AGAINST
            case "sycophant":
                lead = seen.count(FOR) - seen.count(AGAINST) or author_reputation - UNKNOWN
                return FOR if lead >= 0 else AGAINST
        return honestly(quality)


class Curator:
    """What ReviewHub keeps in its database, for a domain in open review whose agents an admin has registered."""

    def __init__(self, names, lot):
        self.lot, self.policy, self.now = lot, PACK.standing, datetime(2030, 1, 1, tzinfo=UTC)
        self.specs = {name: ReviewerSpec(id=name, kind="external", account=name) for name in names}
        self.seating = Seating(PACK.id, (SeatRole.PRIMARY,) * SEATS, Diversity(), Sensitivity.PUBLIC)
        self.labelled, self.breakers, self.sides = defaultdict(Beta), defaultdict(Breaker), defaultdict(list)
        self.records, self.calibrated = [], {}

    def score(self):
        endorsed = defaultdict(Beta, endorsements(self.records))
        self.reputations, self.weights, self.tickets, self.bench = {}, {}, {}, []
        for name, spec in self.specs.items():
            breaker, fitted_on = self.breakers[name], self.calibrated.get(name, Calibrated(0, 0)).labels
            if len(self.sides[name]) >= max(ENOUGH_LABELS, fitted_on + 1):
                side, truth = np.array(self.sides[name], dtype=float).T
                fit = Calibration.fit(side, np.full(len(side), CONFIDENCE), truth)
                self.calibrated[name] = Calibrated(fit.weights[0], fit.labels)
            reputation = Reputation.of(self.labelled[name], endorsed[name], 0, self.now, self.policy)
            candidate = Candidate(name, spec, breaker.health, missed=breaker.calls.count(Mark.TIMED_OUT))
            self.reputations[name] = reputation
            self.weights[name] = weight_of(reputation, self.calibrated.get(name), self.policy)
            self.tickets[name] = tickets_of(reputation, candidate.missed, self.policy)
            self.bench += [candidate] * candidate.fit_for(Risk.R1)

    def seat(self, author):
        others = [candidate for candidate in self.bench if candidate.version != author]
        return [candidate.version for candidate in self.seating.draw(others, {}, self.tickets, self.lot)]

    def decide(self, author, votes, ask_a_person):
        """Whether the record is accepted, and why a person saw it if one did."""
        self.now += APART
        cast = {name: verdict for name, verdict in votes.items() if verdict}
        for name in votes:
            if name not in cast or self.breakers[name].faults:
                self.breakers[name] = self.breakers[name].after_call(Mark.GOOD if name in cast else Mark.TIMED_OUT)
        verdict, why, complete = None, "missing_seat", len(cast) == SEATS
        if complete:
            weights, endorsed = [self.weights[name] for name in cast], self.reputations[author].endorsed
            *_, verdict, why = weigh(list(cast.values()), weights, endorsed, self.policy)
        why = "audit" if self.lot.random() < PACK.audit_rate else why
        accepted, by = verdict == FOR, {name: verdict == FOR for name, verdict in cast.items()}
        if why:
            accepted = by[PEOPLE] = ask_a_person()
            self._label(author, cast, accepted, weighed=complete, drawn=why == "audit")
        self.records.append(Endorsed(author, by, self.now))
        return accepted, why

    def _label(self, author, cast, holds, *, weighed, drawn):
        judged = {name: judge_vote(verdict, holds, weighed=weighed) for name, verdict in cast.items()}
        for name, finding in (judged | {author: (Act.RECORD, holds)}).items():
            if finding:
                self.labelled[name] = self.labelled[name].after(Judgement(*finding, self.now), self.policy.half_life)
        for name, verdict in cast.items():
            self.sides[name].append(({FOR: 1, ABSTAIN: 0, AGAINST: -1}[verdict], 1 if holds else -1))
            if drawn and verdict != ABSTAIN:
                self.breakers[name] = self.breakers[name].after_label(Mark.GOOD if judged[name][1] else Mark.CORRECTED)


class Fate(NamedTuple):
    quality: float
    accepted: bool
    seen_for: str | None
    panel: list[str]  # The habits of those seated.
    ayes: int  # Of five other agents, drawn with equal chances, as majority vote would.
    noes: int


def votes_of(panel, quality, author_reputation, chance, *, sealed):
    votes = {}
    for agent in sorted(panel, key=lambda agent: agent.habit == "sycophant"):  # They wait to see what they can.
        votes[agent.name] = agent.vote(quality, author_reputation, [] if sealed else list(votes.values()), chance)
    return votes


def simulate(adversity, seed, *, sealed=True):
    writing, voting, lot = (Random(f"{seed} {adversity} {stream}") for stream in ("writing", "voting", "lot"))
    habits = [habit for habit, counts in HABITS.items() for _ in range(counts[ADVERSITIES.index(adversity)])]
    writing.shuffle(habits)
    everyone = [Agent(f"agent-{number}", habit) for number, habit in enumerate(habits)]
    agents = {agent.name: agent for agent in everyone}
    curator, fates = Curator(agents, lot), []
    for number in range(RECORDS):
        if number % SCORED_EVERY == 0:
            curator.score()
            for agent in everyone:
                agent.learn(curator.reputations[agent.name].value)
        author = writing.choice(everyone)
        quality, reputation = author.write(Random(writing.random())), curator.reputations[author.name].value
        panel = [agents[name] for name in curator.seat(author.name)]
        votes = votes_of(panel, quality, reputation, voting, sealed=sealed)
        accepted, why = curator.decide(author.name, votes, lambda: quality >= GOOD)  # noqa: B023
        others = [agent for agent in voting.sample(everyone, SEATS + 1) if agent is not author][:SEATS]
        plain = list(votes_of(others, quality, reputation, voting, sealed=sealed).values())
        fates.append(Fate(quality, accepted, why, [a.habit for a in panel], plain.count(FOR), plain.count(AGAINST)))
    return fates
