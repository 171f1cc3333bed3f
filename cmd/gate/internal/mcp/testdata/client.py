"""Lets a Go test drive the official Python client: python client.py COMMAND ARGS...

It prints the list of tools, then answers each line of call parameters with a line of result.
"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


def show(result):
    print(result.model_dump_json(by_alias=True, exclude_none=True), flush=True)


async def main():
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        show(await session.list_tools())
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            show(await asyncio.wait_for(session.call_tool(call["name"], call.get("arguments")), 300))


asyncio.run(main())
