// What the operations on bundles and remotes give back.
import type { Checkpoint } from "./checkpoint";
import { CheckpointError, type ErrorJson } from "./errors";
import type { Warning } from "./results";

/** What stays behind unless it is asked for. */
export interface Extras {
  /** Prompts, plans and closing messages. */
  prompts: boolean;
  /** Untracked files that are ignored, or are named like a secret, such as `.env`. */
  ignored: boolean;
  /** Of those, only the ones that the user included: all that was agreed to before the others were kept. */
  onlyIncluded?: true;
}

/** A transcript holds the prompts and whatever the agent read, `.env` included, so it leaves only with both. */
export function sendsTranscripts({ prompts, ignored, onlyIncluded }: Extras): boolean {
  return prompts && ignored && !onlyIncluded;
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
  /** Sent or withheld, as `sendsTranscripts` says. */
  transcriptCount: number;
  /** These go as plain checkpoints of their files. A graph's own state always stays behind. */
  graphSteps: number;
}

export interface Exported {
  file: string;
  sizeBytes: number;
  holds: Outgoing;
  /** These were left out, because they are damaged here. */
  damaged: DamagedCheckpoint[];
}

export interface ArrivedThread {
  name: string;
  added: number;
  newest: Pick<Checkpoint, "id" | "shortId" | "label">;
  /** How to get its work into the folder: a restore only when it is no branch of ours, and takes no work away. */
  next: "merge" | "restore";
  /** It was damaged when later work on its line arrived, so it has nothing new for the folder. */
  isPast?: true;
}

/** What an import or a pull added to the history. */
export interface Arrived {
  /** Ids, oldest first. */
  added: string[];
  /** How many were here already. */
  known: number;
  /** How many of those gained something that had been left out or was damaged, such as a check's result or a file. */
  completed: number;
  threads: ArrivedThread[];
  /** Files that the sender left out. A restore leaves them alone. */
  withheldPaths: string[];
}

/** A checkpoint that a remote or the store has lost a part of. */
export interface DamagedCheckpoint {
  id: string;
  label: string | null;
  /** One such part, such as "the file src/a.ts" or "its record". */
  lost: string;
}

export interface Pulled extends Arrived {
  remote: string;
  /** These did not arrive. */
  damaged: DamagedCheckpoint[];
  warnings: Warning[];
  objects: number;
  bytes: number;
}

export interface Pushed {
  remote: string;
  /** The ids that it did not list before. */
  pushed: string[];
  /** How many listed ones got a new label, pin or check result. */
  updated: number;
  /** The ids that were damaged there, and were sent again. */
  mended: string[];
  /** These could not be sent, or sent again, because they are damaged here. */
  damaged: DamagedCheckpoint[];
  warnings: Warning[];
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
  /** The user has said that it holds this project, so its history is never taken for another's. */
  sameProject?: boolean;
}

export type RemoteFailure = ErrorJson & { since: string };

export interface RemoteStatus extends RemoteSettings {
  /** The environment variable that its password is read from. */
  passwordVariable: string;
  /** ISO time. */
  lastPushedAt: string | null;
  /** What was wrong when it was last called, and since when: a push or a pull that failed, or damage. */
  failure: RemoteFailure | null;
}

/** As opposed to one of this machine, or a cancelled call. */
export function isFaultOfRemote(error: unknown): boolean {
  return error instanceof CheckpointError && /^(REMOTE|INCOMING)_/.test(error.code);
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
