"""Prints the costs of the `steps` or the `inputs` on one database, as JSON. Further words pick some by name."""

import json
import sys

import django

django.setup()

from tests.bench.scale.costs import cost_of, forget_undone_policies, never_committed, undone  # noqa: E402
from tests.bench.scale.inputs import INPUTS  # noqa: E402
from tests.bench.scale.scene import Cast, Scene  # noqa: E402
from tests.bench.scale.steps import steps_in  # noqa: E402


def cost_at(cast, prepare, size):
    with undone():
        cost = cost_of(prepare(cast, size))
    forget_undone_policies()
    return cost


def main(what, *words):
    def chosen(table):
        return [(name, entry) for name, entry in table.items() if not words or any(word in name for word in words)]

    with never_committed():
        if what == "steps":
            costs = {name: cost_of(step) for name, step in chosen(steps_in(Scene()))}
        else:
            cast = Cast()
            costs = {
                f"{name}: {most // 10:,} and {most:,}": [cost_at(cast, prepare, size) for size in (most // 10, most)]
                for name, (most, prepare) in chosen(INPUTS)
            }
    print(json.dumps(costs))


if __name__ == "__main__":
    main(*sys.argv[1:])
