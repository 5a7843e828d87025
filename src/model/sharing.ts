// What the operations on bundles and remotes give back.
import type { Checkpoint } from "./checkpoint";
import type { ErrorJson } from "./errors";

/** What stays behind unless it is asked for. */
export interface Extras {
  /** Prompts, plans, closing messages and transcripts. */
  prompts: boolean;
  /** Untracked files that are ignored, or are named like a secret, such as `.env`. */
  ignored: boolean;
}

/** What an export or a push holds. */
export interface Outgoing extends Extras {
  checkpoints: number;
  threads: string[];
  newest: Pick<Checkpoint, "id" | "label" | "type" | "createdAt"> | null;
  /** Distinct paths, and the bytes of all their versions before compression. */
  files: number;
  bytes: number;
  /** Documents whose unsaved text goes along. */
  unsaved: string[];
  /** Sent or withheld, as `ignored` and `prompts` say. */
  ignoredPaths: string[];
  promptCount: number;
  transcriptCount: number;
  /** These go as plain checkpoints of their files. A graph's own state always stays behind. */
  graphSteps: number;
}

export interface Exported {
  file: string;
  sizeBytes: number;
  holds: Outgoing;
}

export interface ArrivedThread {
  name: string;
  added: number;
  newest: Pick<Checkpoint, "id" | "shortId" | "label">;
  /** How to get its work into the folder: a merge when it shares an ancestor with the current thread. */
  next: "merge" | "restore";
}

/** What an import or a pull added to the history. */
export interface Arrived {
  /** Ids, oldest first. */
  added: string[];
  /** How many were here already. */
  known: number;
  /** How many of those gained something that had been left out, such as a check's result or a prompt. */
  completed: number;
  threads: ArrivedThread[];
  /** Files that the sender left out. A restore leaves them alone. */
  withheldPaths: string[];
}

export interface Pulled extends Arrived {
  remote: string;
  objects: number;
  bytes: number;
}

export interface Pushed {
  remote: string;
  /** The ids that it did not list before. */
  pushed: string[];
  /** How many listed ones got a new label, pin or check result. */
  updated: number;
  objects: number;
  bytes: number;
}

export interface RemoteSettings extends Extras {
  name: string;
  /** It never holds a password. */
  url: string;
  /** Push in the background, once it is approved. */
  mirror: boolean;
  /** Patterns of the threads to push and pull, where `*` is any text. None means all. */
  threads: string[];
  /** Someone has seen what a push holds, and agreed. Sending more than that needs approval again. */
  approved: boolean;
}

export interface RemoteStatus extends RemoteSettings {
  /** The environment variable that its password is read from. */
  passwordVariable: string;
  /** ISO time. */
  lastPushedAt: string | null;
  /** Why the last push failed, and since when pushes have, until one works. */
  failure: (ErrorJson & { since: string }) | null;
}

export function passwordVariableOf(remote: string): string {
  return `CHECKPOINT_PASSWORD_${remote.toUpperCase().replaceAll("-", "_")}`;
}

/** A warm engine has another environment than its caller, which therefore passes these along. */
export function passwordsIn(
  environment: Readonly<Record<string, string | undefined>>,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) =>
      value && /^(CHECKPOINT_PASSWORD_\w+|PGPASSWORD|REDISCLI_AUTH)$/.test(name) ? [[name, value]] : [],
    ),
  );
}
