"""The HTTP headers that a client would have sent, worked out from the messages that pass."""

from typing import Any

from mcp.shared import inbound
from mcp.types import PROTOCOL_VERSION_META_KEY, JSONRPCMessage, JSONRPCRequest, JSONRPCResponse


def stated_version(params: dict[str, Any] | None) -> str | None:
    """Since 2026-07-28 each request states its protocol version. Before, a handshake agreed on one."""
    meta = (params or {}).get("_meta")
    version = meta.get(PROTOCOL_VERSION_META_KEY) if isinstance(meta, dict) else None
    return version if isinstance(version, str) else None


class Headers:
    def __init__(self) -> None:
        self._agreed: str | None = None
        self._asked: dict[int | str, str] = {}
        self._mirrored: dict[str, dict[tuple[str, ...], str]] = {}  # By tool: the arguments that are headers too.

    def for_message(self, message: JSONRPCMessage) -> dict[str, str]:
        method, params = getattr(message, "method", ""), getattr(message, "params", None) or {}
        if isinstance(message, JSONRPCRequest) and method in ("initialize", "tools/list"):
            self._asked[message.id] = method
        if not (version := stated_version(params)):
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: self._agreed} if self._agreed else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method, "")), str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            if method == "tools/call":
                headers |= inbound.mcp_param_headers(self._mirrored.get(name, {}), params.get("arguments") or {})
        return headers

    def learn_from(self, response: JSONRPCResponse) -> None:
        method = self._asked.pop(response.id, None)
        if method == "initialize":
            self._agreed = response.result.get("protocolVersion")
        for tool in response.result.get("tools", ()) if method == "tools/list" else ():
            if inbound.find_invalid_x_mcp_header(tool.get("inputSchema")) is None:
                self._mirrored[tool["name"]] = inbound.x_mcp_header_map(tool.get("inputSchema"))
