// The low-level server, because what is offered depends on a setting that can change while it runs.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
  type Tool as ListedTool,
} from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../model/errors";
import { operations } from "../../model/operations";
import type { Advice } from "../../model/remedy";
import { clip } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import { connectFolder } from "../../service/clients/connect";
import { reconnecting } from "../reconnecting-client";
import { failureText, inputSchemaOf, mayWrite, runTool, TOOLS } from "../tools/table";
import type { Tool } from "../tools/tool";
import { projectFolder, takeFolderOfCall } from "./project-folder";
import { PROMPTS } from "./prompts";

/** It gives its product's name. Forks with an agent of their own, such as Cursor, need the server's tools. */
const VS_CODE = /^(Visual Studio Code|Code - OSS|VSCodium|code-server)\b/;

/** VS Code reads Copilot's list of MCP servers, and also gets the same tools from the extension. */
async function hasToolsFromExtension(server: Server, client: FolderClient): Promise<boolean> {
  return VS_CODE.test(server.getClientVersion()?.name ?? "") && (await client.call("editor", {})).isOpen;
}

/** How long requests may still take once the input has ended. Clients wait about two seconds. */
const GRACE_MS = 1500;

export interface ServeOptions {
  version: string;
  /** Without it, the client says which folder it works in. */
  folder: string | undefined;
  environment: NodeJS.ProcessEnv;
  signal: AbortSignal;
  onNotice: (notice: Advice) => void;
}

/** Serves on standard input and output, until the input ends or `signal` is aborted. */
export async function serveMcp(options: ServeOptions): Promise<void> {
  const server = new Server(
    { name: "checkpoint", title: "Checkpoint", version: options.version },
    { capabilities: { tools: { listChanged: true }, prompts: { listChanged: true } } },
  );
  const { environment, onNotice, signal } = options;
  const running = new Set<Promise<unknown>>();
  answerRequests(server, options, (work, meta) => {
    const result = (async () => {
      const folder =
        options.folder ?? takeFolderOfCall(meta, environment) ?? (await projectFolder(server, environment));
      const connect = (): Promise<FolderClient> => connectFolder({ folder, environment, onNotice });
      const client = reconnecting(await connect(), connect, (name) => operations[name].writes === "nothing");
      return work(client).finally(() => client.close());
    })().finally(() => running.delete(result));
    running.add(result);
    return result;
  });

  server.onerror = (error) => onNotice(clip(error.message, 500));
  const ended = new Promise<void>((end) => {
    server.onclose = end;
    process.stdin.once("end", end).once("close", end);
    signal.addEventListener("abort", () => end());
  });
  await server.connect(new StdioServerTransport());
  if (!signal.aborted) await ended;
  await Promise.race([Promise.allSettled(running), sleep(GRACE_MS, undefined, { ref: false })]);
  // The last answers are sent before closing, which cancels the rest. A restore that has begun still finishes.
  await sleep(0);
  await server.close();
  await Promise.allSettled(running);
  process.stdin.destroy();
}

type InFolder = <Result>(
  work: (client: FolderClient) => Promise<Result>,
  meta?: Record<string, unknown>,
) => Promise<Result>;

interface Offer {
  hasWriters: boolean;
  /** The client has the tools already, so listing them would show each twice. */
  isDouble: boolean;
}

function answerRequests(server: Server, { folder, onNotice }: ServeOptions, inFolder: InFolder): void {
  let listed: Offer | undefined;

  const offerIn = async (client: FolderClient): Promise<Offer> => ({
    hasWriters: await mayWrite(client),
    // The extension names the folder when it falls back on this server for its tools.
    isDouble: folder === undefined && (await hasToolsFromExtension(server, client)),
  });

  async function offered(): Promise<{ tools: Tool[]; isDouble: boolean }> {
    // A folder that cannot be opened keeps every tool, so that calling one says what is wrong.
    const { hasWriters, isDouble } = (listed = await inFolder(offerIn).catch((error: unknown) => {
      onNotice(messageOf(error));
      return { hasWriters: true, isDouble: false };
    }));
    return { tools: TOOLS.filter(({ writes }) => hasWriters || writes === "nothing"), isDouble };
  }

  async function announceChange(client: FolderClient): Promise<void> {
    if (listed === undefined || isDeepStrictEqual(listed, await offerIn(client))) return;
    listed = undefined;
    await server.sendToolListChanged();
    await server.sendPromptListChanged();
  }

  server.setRequestHandler(ListToolsRequestSchema, async () => {
    const { tools, isDouble } = await offered();
    return { tools: isDouble ? [] : tools.map(listing) };
  });

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    const tool = named(TOOLS, params.name, "tool");
    try {
      const text = await inFolder(async (client) => {
        await announceChange(client);
        return runTool(tool, client, params.arguments ?? {}, { signal });
      }, params._meta);
      return { content: [{ type: "text", text }] };
    } catch (error) {
      return { content: [{ type: "text", text: failureText(error) }], isError: true };
    }
  });

  server.setRequestHandler(ListPromptsRequestSchema, async () => {
    const { tools } = await offered();
    return {
      prompts: PROMPTS.filter(({ tool }) => tools.includes(tool)).map(({ name, tool, argument }) => ({
        name,
        description: tool.title,
        arguments: [argument],
      })),
    };
  });

  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => {
    const prompt = named(PROMPTS, params.name, "prompt");
    const given = params.arguments?.[prompt.argument.name]?.trim();
    const text = prompt.text(given ? JSON.stringify(clip(given, 500)) : null);
    return { messages: [{ role: "user", content: { type: "text", text } }] };
  });
}

function named<Item extends { name: string }>(items: readonly Item[], name: string, kind: string): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  throw new McpError(ErrorCode.InvalidParams, `There is no ${kind} called "${clip(name, 100)}".`);
}

function listing({ name, title, description, input, writes }: Tool): ListedTool {
  return {
    name,
    title,
    description,
    inputSchema: inputSchemaOf(input),
    annotations: {
      readOnlyHint: writes === "nothing",
      destructiveHint: writes === "folder",
      openWorldHint: false,
    },
  };
}
