// Which folders get which events. Only a repository with several work trees needs the router, so others never load it.
import type { AgentEventInput, SessionTurn } from "../../model/agent-event";
import { hasLinkedWorktrees } from "../../service/stores/agent-folder";
import { SessionNotes } from "./session-notes";

/** Each folder's events, in order. */
export type Deliveries = Map<string, AgentEventInput[]>;

/** Where the agent is, and how the router reaches the folders' engines. */
export interface Journey {
  /** The folders that the agent's directory leads to. */
  folders: string[];
  /** The same for where it was started, if it says. */
  projects: () => string[];
  directory: string;
  /** See `Dialect`. */
  reportsLate: boolean;
  environment: NodeJS.ProcessEnv;
  onNotice: (message: string) => void;
  /** `undefined` if that folder cannot say. */
  turnIn: (folder: string, event: AgentEventInput) => Promise<SessionTurn | undefined>;
  /** Saves a worktree at once, and says whether that worked. */
  keep: (folder: string, event: AgentEventInput) => Promise<boolean>;
}

export interface Routes {
  deliveries: Deliveries;
  /** Other worktrees that may have changed, to be saved in this order once the events are in. */
  toSave: string[];
  /** The worktrees that went with work that nothing had saved. */
  unsaved: string[];
}

export type Router = (events: AgentEventInput[], journey: Journey, notes: SessionNotes) => Promise<Routes>;

export function toOwnFolders(events: AgentEventInput[], folders: string[]): Routes {
  return { deliveries: new Map(folders.map((folder) => [folder, events])), toSave: [], unsaved: [] };
}

export async function route(
  events: AgentEventInput[],
  journey: Journey,
  loadRouter: () => Promise<Router>,
): Promise<Routes> {
  const { folders, environment } = journey;
  const [first] = events;
  const plain = toOwnFolders(events, folders);
  if (!first || folders.length === 0) return plain;
  const notes = new SessionNotes(environment, first);
  const mayAdd = events.some(({ what }) => "command" in what && /worktree/.test(what.command));
  if (notes.isEmpty && !mayAdd && !folders.some((folder) => hasLinkedWorktrees(folder))) return plain;
  return (await loadRouter())(events, journey, notes);
}
