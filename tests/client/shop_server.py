"""An MCP server that writes down each refund: `shop_server.py LOG [PORT]`."""

import os
import sys
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel, Field

server = MCPServer("shop", instructions="Refunds orders.")


class Confirmation(BaseModel):
    note: str


def ask_for_a_note() -> Elicit[Confirmation]:
    return Elicit("What is the note?", Confirmation)


def write_down(order, amount):
    with open(sys.argv[1], "a") as log:
        print(order, f"{amount:g}", file=log)
    return f"Refunded {amount:g} on {order}."


@server.tool()
async def refund(
    order: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Order"})], amount: float, ctx: Context
) -> str:
    await ctx.report_progress(0, 1, "Asking the bank")
    if order == "broken":
        raise RuntimeError("The bank is closed.")
    return write_down(order, amount)


@server.tool()
def refund_with_note(amount: float, confirmation: Annotated[Confirmation, Resolve(ask_for_a_note)]) -> str:
    return write_down(confirmation.note, amount)


@server.tool()
def settings() -> str:
    return " ".join(name for name in os.environ if name.startswith(("REVIEWHUB_", "SHOP_")))


@server.tool()
def key(ctx: Context) -> str:
    return ctx.headers["x-key"]


@server.tool()
def crash() -> str:
    os._exit(3)


@server.resource("shop://terms")
def terms() -> str:
    return "Thirty days."


if len(sys.argv) > 2:
    server.run("streamable-http", port=int(sys.argv[2]))
else:
    server.run()
