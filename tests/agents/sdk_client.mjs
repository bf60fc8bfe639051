// usage: node sdk_client.mjs TGRUN < calls.json
// Makes the calls through the official SDK's client, and prints what came of them.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp"], env: process.env }));
const { tools } = await client.listTools();
const progress = [];
const results = [];
for (const [name, args] of JSON.parse(readFileSync(0, "utf8"))) {
  const onprogress = (note) => progress.push(note.message);
  results.push(await client.callTool({ name, arguments: args }, undefined, { onprogress }));
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results, progress }));
