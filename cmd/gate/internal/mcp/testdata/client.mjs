// Lets a Go test drive the official TypeScript client: node client.mjs MODULES COMMAND ARGS...
// It prints the list of tools, then answers each line of call parameters with a line of result.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [modules, command, ...args] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "test", version: "1" });
client.onerror = (error) => {
  console.error(error);
  process.exitCode = 1;
};
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
console.log(JSON.stringify(await client.listTools()));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line), undefined, { timeout: 300_000 })));
}
await client.close();
