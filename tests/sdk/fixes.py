"""`mcpcheck fix --write` on a server of each official SDK, in the sandbox.

python3 tests/sdk/fixes.py BINARY NODE_PREFIX
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON = """
import json
from urllib.request import Request, urlopen

from mcp.server.mcpserver import MCPServer

mcp = MCPServer("shop")


@mcp.tool()
def get_order(name: str, view: str = "brief", limit: int = 10) -> str:
    '''Get an order by its name.

    Args:
        name: What the customer called it.
        view: One of: brief, full.
        limit: The most items (default: 20).
    '''
    try:
        return urlopen(f"https://api.shop.test/orders/{name}?view={view}&limit={limit}").read().decode()
    except Exception as error:
        return f"Error: {error}"


@mcp.tool()
def remove_basket() -> str:
    '''Remove the basket and all that it holds.'''
    return json.dumps(urlopen(Request("https://api.shop.test/basket", method="DELETE")).status)


print("Ready", flush=True)
mcp.run()
"""
SCRIPT = """
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "shop", version: "1" });
const inputSchema = {
  name: z.string().describe("What the customer called it."),
  view: z.string().default("brief").describe("One of: brief, full."),
  limit: z.number().default(10).describe("The most items (default: 20)."),
};
server.registerTool("get_order", { description: "Get an order by its name.", inputSchema }, async (args) => {
  const reply = await fetch(`https://api.shop.test/orders/${args.name}?view=${args.view}&limit=${args.limit}`);
  if (!reply.ok) return { content: [{ type: "text", text: `Error: HTTP ${reply.status}` }] };
  return { content: [{ type: "text", text: await reply.text() }] };
});
server.tool("remove_basket", "Remove the basket and all that it holds.", async () => {
  const reply = await fetch("https://api.shop.test/basket", { method: "DELETE" });
  return { content: [{ type: "text", text: String(reply.status) }], isError: !reply.ok };
});
console.log("Ready");
await server.connect(new StdioServerTransport());
"""
MENDED = {
    "no-annotations",
    "stdout-pollution",
    "choices-in-prose",
    "default-mismatch",
    "backend-error-hidden",
    "unescaped-argument",
}


def check(binary, name, code, program):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(code)
        Path(folder, "node_modules").symlink_to(
            Path(sys.argv[2], "node_modules").resolve()
        )

        def run(*flags):
            return subprocess.run(
                [binary, *flags, "--", program, name],
                cwd=folder,
                capture_output=True,
                text=True,
            )

        def rules():
            return {
                finding["id"]
                for finding in json.loads(run("--json").stdout)["findings"]
            }

        assert not MENDED - rules(), MENDED - rules()
        done = run("fix", "--write")
        assert not MENDED & rules() and "Taken back" not in done.stderr, (
            done.stdout + done.stderr
        )
        assert "destructiveHint" in done.stdout, done.stdout
        print(f"{name}: {done.stderr.splitlines()[-1]}")


check(Path(sys.argv[1]).resolve(), "server.mjs", SCRIPT, "node")
check(Path(sys.argv[1]).resolve(), "server.py", PYTHON, sys.executable)
