// The tools that agents get, over MCP and in the editor. None approves, deletes or configures.
import * as z from "zod";
import { CheckpointError, toCheckpointError } from "../../model/errors";
import { clip } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import { diff } from "./diff-tool";
import { brief, list, save, show, status } from "./history-tools";

import { cutLine } from "./paging";
import { forAgent } from "./remedies";
import { restore, undo } from "./restore-tools";
import { search } from "./search-tool";
import { decide, readApproval, requestApproval, setPhase, setStep, setTasks } from "./session-tools";
import type { Tool, ToolOptions } from "./tool";

export const TOOLS: readonly Tool[] = [
  save,
  list,
  status,
  show,
  diff,
  search,
  restore,
  undo,
  setPhase,
  setStep,
  setTasks,
  decide,
  requestApproval,
  readApproval,
  brief,
];

export async function mayWrite(client: FolderClient): Promise<boolean> {
  return (await client.call("getConfig", {}))["agents.writeTools"];
}

export async function requireOffered(tool: Tool, client: FolderClient): Promise<void> {
  if (tool.writes === "nothing" || (await mayWrite(client))) return;
  throw new CheckpointError(
    "INVALID_INPUT",
    `${tool.name} is not available: the user has turned off the tools that write (agents.writeTools).`,
    "Ask the user to do it. Nothing was changed.",
  );
}

export async function runTool(
  tool: Tool,
  client: FolderClient,
  input: unknown,
  options: ToolOptions,
): Promise<string> {
  await requireOffered(tool, client);
  return tool.run(client, input, options);
}

export function failureText(thrown: unknown): string {
  const { code, message, advice } = toCheckpointError(thrown);
  return [`${code}: ${message}`, `Hint: ${forAgent(advice)}`]
    .map((line) => cutLine(clip(line, 1500)))
    .join("\n");
}

export function inputSchemaOf(input: z.ZodObject): { type: "object" } & Record<string, unknown> {
  const schema = z.toJSONSchema(input, { io: "input", target: "draft-7" });
  // Some models' APIs refuse this key.
  delete schema.$schema;
  return { ...schema, type: "object" };
}
