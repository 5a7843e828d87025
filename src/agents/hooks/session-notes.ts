// What one hook of an agent's session notes about worktrees, for the next hook or for the tools. Each note is a small
// file of its own, since hooks run side by side. They hold paths and ids, and nothing that anyone wrote.
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isMissing } from "../../model/errors";
import { checkpointHome, folderKey } from "../../service/stores/places";
import { namesIn } from "./memory";

/** Not every agent reports the end of a session. */
const EXPIRY_MS = 7 * 24 * 3_600_000;

export interface Notes {
  /** The folders that got the latest prompt. It is noted only if one is a linked worktree. */
  origin: { folders: string[]; identities: (string | null)[] };
  /** The open turn has made this worktree. */
  made: { folder: string };
  /** The open turn, or one of its subagents, has worked in this other work tree. */
  visit: { folder: string; subagent: string | undefined };
  /** The agent calls one of Checkpoint's tools from this folder, which is not the one that it was started in. */
  tool: { folder: string };
  /** A tool call that has started. Its end may be reported from another directory. */
  call: {
    directory: string;
    /** The folders that were told of it. */
    folders: string[];
    /** The worktrees that it may remove, each with its identity and whether it was saved first. */
    threatened: { folder: string; identity: string | null; isSaved: boolean }[];
  };
}

export class SessionNotes {
  private readonly all: string;
  private readonly directory: string;
  private names: string[];

  constructor(environment: NodeJS.ProcessEnv, { agent, session }: { agent: string; session: string }) {
    this.all = join(checkpointHome(environment), "sessions");
    this.directory = join(this.all, folderKey(`${agent} ${session}`));
    this.names = statSync(this.directory, { throwIfNoEntry: false }) ? namesIn(this.directory) : [];
  }

  /** The server of the tools knows a call's id, and not its session. */
  static ofTools(environment: NodeJS.ProcessEnv): SessionNotes {
    return new SessionNotes(environment, { agent: "", session: "" });
  }

  get isEmpty(): boolean {
    return this.names.length === 0;
  }

  list<Kind extends keyof Notes>(kind: Kind, key?: string): Notes[Kind][] {
    return this.namesOf(kind, key).flatMap((name) => {
      try {
        return [JSON.parse(readFileSync(join(this.directory, name), "utf8")) as Notes[Kind]];
      } catch (error) {
        // Another hook has taken it, or a crash has cut it short.
        if (isMissing(error) || error instanceof SyntaxError) return [];
        throw error;
      }
    });
  }

  put<Kind extends keyof Notes>(kind: Kind, key: string, note: Notes[Kind]): void {
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    const name = `${kind}-${folderKey(key)}`;
    const temporary = join(this.directory, `new-${process.pid}`);
    writeFileSync(temporary, JSON.stringify(note), { mode: 0o600 });
    renameSync(temporary, join(this.directory, name));
    this.names = [...new Set([...this.names, name])];
  }

  remove(kind: keyof Notes, key?: string): void {
    const going = this.namesOf(kind, key);
    for (const name of going) rmSync(join(this.directory, name), { force: true });
    this.names = this.names.filter((name) => !going.includes(name));
  }

  /** At the end of the session. Those of sessions that were last heard long ago go too. */
  clear(): void {
    rmSync(this.directory, { recursive: true, force: true });
    this.expire();
  }

  expire(): void {
    for (const path of namesIn(this.all).map((name) => join(this.all, name)))
      if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > EXPIRY_MS)
        rmSync(path, { recursive: true, force: true });
  }

  private namesOf(kind: keyof Notes, key?: string): string[] {
    return this.names.filter((name) => name.startsWith(`${kind}-${key === undefined ? "" : folderKey(key)}`));
  }
}
