"""The examples in the manual, run as they are written."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.client import models
from tests.client.desk import APPROVE
from tests.support.programs import CHECKOUT

CALL = {"order": "88213", "amount": 48}
MODELS = {"langchain": models.langchain_model, "agents": models.openai_model, "pydantic_ai": models.pydantic_model}


def examples(page, language="python"):
    found = re.findall(rf"```{language}\n(.+?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("example", [*examples("client.md"), *examples("frameworks.md")], ids=lambda text: text[5:22])
def test_a_python_example_refunds_once_it_is_approved(desk, example, monkeypatch, capsys):
    for name, value in desk.env.items():
        monkeypatch.setenv(name, value)
    model_of = MODELS.get(re.match(r"from (\w+)", example)[1])
    with desk.answering(APPROVE):
        exec(example, {"model": model_of and model_of([CALL])})
    assert ("Refunded 48 on 88213." in capsys.readouterr().out, desk.statuses()) == (True, ["committed"])


def test_the_mcp_example_refunds_once_it_is_approved(desk, tmp_path):
    settings = json.loads(*examples("mcp.md", "json"))["mcpServers"]["shop"]
    server = Path(__file__).with_name("shop_server.py").read_text()
    (tmp_path / "shop.py").write_text(f"import sys; sys.argv.append('refunds')\n{server}")
    env = {name: desk.env[name] for name in settings["env"]} | {"PATH": os.path.dirname(sys.executable)}

    async def call():
        async with Client(StdioServerParameters(**settings | {"env": env}, cwd=tmp_path)) as client:
            return await client.call_tool("refund", CALL)

    with desk.answering(APPROVE):
        assert asyncio.run(call()).content[0].text == "Refunded 48 on 88213."
