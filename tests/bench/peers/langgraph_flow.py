"""The same flow in LangGraph, saved after every step. It runs in an environment of its own."""

import operator
import sys
from collections import Counter
from itertools import count, islice
from pathlib import Path
from typing import Annotated, TypedDict

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

sys.path.insert(0, str(Path(__file__).parents[1]))
from workload import REVIEW, REVIEWERS, request


class Case(TypedDict, total=False):
    signal: dict
    reviews: Annotated[list, operator.add]
    leaning: str
    decision: str


def graph_for(destination):
    def aggregate(case):
        return {"leaning": Counter(review["verdict"] for review in case["reviews"]).most_common(1)[0][0]}

    def deliver(case):
        destination.execute(
            "INSERT INTO delivered VALUES (%s, 'refund') ON CONFLICT DO NOTHING", [case["signal"]["id"]]
        )

    graph = StateGraph(Case)
    for name in REVIEWERS:
        graph.add_node(name, lambda case, name=name: {"reviews": [{"reviewer": name, **REVIEW}]})
        graph.add_edge(START, name)
    graph.add_sequence(
        [
            ("aggregate", aggregate),
            ("person", lambda case: {"decision": interrupt(case["leaning"])}),
            ("deliver", deliver),
        ]
    )
    graph.add_edge(list(REVIEWERS), "aggregate")
    graph.add_edge("deliver", END)
    return graph


with PostgresSaver.from_conn_string(sys.argv[1]) as saver, psycopg.connect(sys.argv[1], autocommit=True) as connection:
    saver.setup()
    flow, numbers = graph_for(connection).compile(checkpointer=saver), count()
    for line in sys.stdin:
        for number in islice(numbers, int(line)):
            thread = {"configurable": {"thread_id": str(number)}}
            assert "__interrupt__" in flow.invoke({"signal": request(number)}, thread, durability="sync")
            flow.invoke(Command(resume="approve"), thread, durability="sync")
        print("done", flush=True)
