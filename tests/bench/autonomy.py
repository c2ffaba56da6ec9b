"""The certified rule on recorded panels, beside its baselines, and in simulations where the truth is known.

PANELS names a folder of recorded panels. Without it only the simulations run.
"""

import os
import time
from pathlib import Path

import numpy as np

from reviewers.autonomy.calibration import features_of
from reviewers.autonomy.certifying import DOUBT, last_to_pass
from reviewers.autonomy.ladder import Ladder
from reviewers.autonomy.regression import fit_logistic
from reviewhub.evaluation.judging import FITTED_SHARE, baselines, certify
from reviewhub.evaluation.recordings import read_recording
from tests.support.deployment import Deployment
from tests.support.worlds import World, as_rows

FOLDS, REPEATS, RUNS = 10, 5, 200
LIMITS = {"boolq": 0.1, "llmbar": 0.15}
WORLDS = {
    "6 reviewers, 80% support": World((1.0, 0.9, 0.8, 0.7, 0.5, 0.4), 0.5, 0.8),
    "9 weak reviewers": World(tuple(np.linspace(0.8, 0.3, 9)), 0.35, 0.65),
    "12 reviewers, 25% support": World(tuple(np.linspace(1.0, 0.3, 12)), 0.55, 0.25),
}
BORDERLINE = World((1.0, 0.9, 0.8, 0.7, 0.6, 0.6), correlation=0.7, confident=True)


def ask_everyone(history, cases, limit):
    """The baseline to match: one logistic model over all reviewers, certified by the same test."""

    def features(recording):
        cells = features_of(recording.votes.side, recording.votes.confidence)[:, :, :2]
        return np.column_stack([np.ones(len(cells)), cells.reshape(len(cells), -1)])

    known, cut = features(history), round(FITTED_SHARE * len(history.items))
    spread = np.array([3, *[0.3] * (known.shape[1] - 1)])
    weights, _ = fit_logistic(known[:cut], history.truth[:cut], np.zeros(len(spread)), spread)
    thresholds = np.quantile(np.abs(known[:cut] @ weights), np.linspace(0.7, 0, 71))
    scores = known[cut:] @ weights
    wrong = np.sign(scores) != history.truth[cut:]
    step = last_to_pass(
        ((int(wrong[sure].sum()), int(sure.sum())) for sure in np.abs(scores) >= thresholds[:, None]), limit
    )
    scores = features(cases) @ weights
    return np.sign(scores) * (step is not None and np.abs(scores) >= thresholds[step])


def splits_of(recording):
    """Items about one question stay on one side of each split."""
    groups = np.unique([item.rpartition(":")[0] or item for item in recording.items], return_inverse=True)[1]
    for repeat in range(REPEATS):
        random = np.random.default_rng(repeat)
        folds = (random.permutation(groups.max() + 1) % FOLDS)[groups]
        for fold in range(FOLDS):
            history = recording[random.permutation(np.flatnonzero(folds != fold)).tolist()]
            # Renamed, since the product splits its history by item name and each repeat should split it anew.
            history.items[:] = [f"{repeat}/{item}" for item in history.items]
            yield history, recording[np.flatnonzero(folds == fold).tolist()]


def compare(name, splits, limit):
    rows = {}
    for history, cases in splits:
        run = certify(history, limit).decide(cases)
        everyone = ask_everyone(history, cases, limit)
        results = [("ReviewHub, certified", run.decision, run.asked.mean())]
        results.append(("Everyone asked, certified", everyone, len(cases.voters)))
        for method, decision, calls in results:
            wrong = np.mean((decision != 0) & (decision != cases.truth))
            rows.setdefault(method, []).append((np.mean(decision != 0), wrong, calls))
        for result in baselines(history, cases):
            method = result.method.partition(":")[0]
            rows.setdefault(method, []).append((result.share, (result.error or 0) * result.share, result.calls))
    print(f"{name}, limit {limit:.0%}:")
    for method, seen in rows.items():
        share, wrong, calls = np.mean(seen, axis=0)
        print(f"  {method:<28}{share:7.1%} alone {wrong / max(share, 1e-9):7.1%} wrong {calls:6.2f} calls", flush=True)


def false_certificates(label, looks, escalated):
    """The limit sits inside the range of the rules' true errors, so that some rule is always just too bold."""
    limit, population, certified, false = 0.08, BORDERLINE.draw(100_000, 0), 0, 0
    for seed in range(1, RUNS + 1):
        training, audits = BORDERLINE.draw(300 * (1 + escalated), seed), BORDERLINE.draw(looks[-1], RUNS + seed)
        if escalated:  # People mostly label what the panel disagreed on.
            split = np.abs(training.votes.side.sum(axis=1)) < len(training.voters)
            training = training[np.flatnonzero(split | (np.arange(len(split)) % 5 == 0)).tolist()]
        ladder = Ladder.fit(training.voters, training.votes, training.truth, limit, looks[-1])
        passed = [ladder.certify(audits.votes[:size], audits.truth[:size], limit, DOUBT / len(looks)) for size in looks]
        if rungs := [rung for rung in passed if rung is not None]:
            run = ladder.run(max(rungs), population.votes)
            certified, false = certified + 1, false + (run.errors(population.truth) > limit * run.decided.sum())
    print(f"  {label}: certified in {certified / RUNS:.0%} of {RUNS} runs, falsely in {false / RUNS:.1%}", flush=True)


def time_the_command(folder):
    with Deployment(folder) as hub:
        for reviews in (10_000, 100_000, 1_000_000):
            recording = World(tuple(np.linspace(1.2, 0.5, 10)), confident=True).draw(reviews // 20, 1)
            (folder / "panel.csv").write_text("".join(",".join(row) + "\n" for row in as_rows(recording)))
            began = time.perf_counter()
            hub.run("evaluate", "--history=panel.csv", "--cases=panel.csv", "--max-error=0.1", "--decisions=out.csv")
            print(f"evaluate, {reviews:,} reviews: {time.perf_counter() - began:.1f} s")


def run(folder, postgres, redis):
    for path in sorted(Path(os.environ["PANELS"]).glob("*.csv")) if "PANELS" in os.environ else ():
        with path.open("rb") as file:
            compare(path.name, splits_of(read_recording(file).labelled()), LIMITS.get(path.stem, 0.1))
    for name, world in WORLDS.items():
        compare(
            f"simulated, no confidences, {name}", ((world.draw(1500, n), world.draw(2000, 99)) for n in range(20)), 0.1
        )
    print("false certificates, with correlated reviewers:")
    false_certificates("one look", [800], escalated=False)
    false_certificates("trained on escalations, three looks", [400, 800, 1600], escalated=True)
    time_the_command(folder)
