// `import { openWorkspace } from "session-checkpoints"`. See docs/reference/library.md.
import type { OpenOptions, Workspace } from "../../model/library";
import { checkOpenOptions, EmbeddedClient, workspaceOver } from "./embedded";

export { CheckpointError, type ErrorCode } from "../../model/errors";
export type { CallOptions, Progress } from "../../model/activity";
export type { Actor } from "../../model/agents";
export type { Change, Checkpoint, CheckpointType, Skipped } from "../../model/checkpoint";
export type { GitChange, GitLeft, GitOutcome } from "../../model/git-state";
export type * from "../../model/library";
export type {
  CheckpointDetails,
  Comparison,
  Conflict,
  Outcome,
  SaveResult,
  Status,
  Warning,
} from "../../model/results";
export type { Advice, Remedy } from "../../model/remedy";
export type { Json, SessionState } from "../../model/session-state";
export type { Arrived, ArrivedThread, Exported, Outgoing, Pulled, Pushed } from "../../model/sharing";
export type { Pruned } from "../../model/storage";
export type { Thread } from "../../model/travel";
export type { SearchHit, SearchResult } from "../../model/search";
export type { Turn } from "../../model/turns";

/** It makes no history until something is saved. Every failure is a `CheckpointError`. */
export async function openWorkspace(folder: string, options: OpenOptions = {}): Promise<Workspace> {
  checkOpenOptions(options);
  const client = new EmbeddedClient({ ...options, folder: folder ?? "" });
  // So that a folder or a store that cannot be used is refused now.
  await client.call("getConfig", {});
  return workspaceOver(client);
}
