// The library's surface. Programs are written against it, so it only ever grows.
import type { CallOptions } from "./activity";
import type { Checkpoint, CheckpointType } from "./checkpoint";
import type { CheckpointDetails, Comparison, Outcome, SaveResult, Status } from "./results";
import type { SearchResult } from "./search";
import type { AgentContext, Json } from "./session-state";
import type { Arrived, Exported, Outgoing, Pulled, Pushed } from "./sharing";
import type { Pruned } from "./storage";
import type { StateStrategy, Thread } from "./travel";
import type { Turn } from "./turns";

/** An id or a unique prefix of one, a label, a thread's name, `latest`, `latest~N`, `phase:NAME` or `passing`. */
export type Ref = string;

/** Part of a session state. A field that is given replaces the old value, and a channel's goes through its reducer. */
export interface Context {
  workflow?: {
    phase?: string | null;
    step?: { index: number; total: number; title?: string | null } | null;
    decisions?: string[];
  };
  agent?: Partial<Pick<AgentContext, "name" | "session" | "model" | "prompt" | "tasks" | "memory">>;
  channels?: Record<string, Json>;
}

export interface OpenOptions {
  /** With `memory`, the history lasts as long as this object, and nothing of it is on disk. */
  store?: "disk" | "memory";
  /** Told of failures that the engine worked around. By default they are process warnings. */
  onNotice?: (message: string) => void;
}

export interface SaveOptions extends CallOptions {
  label?: string;
  /** `user`, the default, always makes a checkpoint. The others give the newest if nothing changed. */
  type?: "user" | "step" | "auto";
  context?: Context;
}

export interface ListOptions extends CallOptions {
  /** By default the current one. */
  thread?: string;
  all?: boolean;
  types?: CheckpointType[];
  phase?: string;
  session?: string;
  search?: string;
  path?: string;
  before?: Ref;
  limit?: number;
}

/** Each write to the folder saves a safety checkpoint first, and can be undone. */
export interface WriteOptions extends CallOptions {
  /** Give the plan, and change nothing. */
  dryRun?: boolean;
}

/** With any conflict left, the outcome lists them and nothing is written. */
export interface MergeOptions extends WriteOptions {
  markers?: boolean;
  /** Paths that stay as they are in the folder. */
  keep?: string[];
  /** Paths that get the incoming version, whole. */
  take?: string[];
}

/** With neither `ref` nor `thread`, the whole history. */
export interface ExportOptions extends CallOptions {
  ref?: Ref;
  thread?: string;
  /** Include prompts and graphs' steps. With `ignored`, transcripts too. */
  prompts?: boolean;
  /** Include untracked files that are ignored, or are named like a secret, such as `.env`. */
  ignored?: boolean;
}

export interface RemoteOptions extends CallOptions {
  /** It may be left out when there is one remote, or one called origin. */
  remote?: string;
}

/** One folder's history, shared with the editor and the command line. Paths are relative to the folder, with `/`. */
export interface Workspace {
  /** Its real path. */
  readonly folder: string;
  save(options?: SaveOptions): Promise<SaveResult>;
  setPhase(phase: string, options?: CallOptions): Promise<SaveResult>;
  /** Newest first. */
  list(options?: ListOptions): Promise<Checkpoint[]>;
  show(ref: Ref, options?: CallOptions): Promise<CheckpointDetails>;
  status(options?: CallOptions): Promise<Status>;
  /** Without `to`, against the folder. */
  diff(
    from: Ref,
    options?: CallOptions & { to?: Ref; paths?: string[]; ignored?: boolean },
  ): Promise<Comparison>;
  /** Agents' turns, newest first. Each has its own changes, and its id is a `Ref`. */
  turns(options?: CallOptions & { session?: string; limit?: number }): Promise<Turn[]>;
  /** Finds a literal text in every stored version and conversation, newest first. `onProgress` gets `hits` as they come. */
  search(
    text: string,
    options?: CallOptions & {
      path?: string;
      ignored?: boolean;
      repeats?: boolean;
      limit?: number;
      upTo?: number;
    },
  ): Promise<SearchResult>;
  /** A file's stored bytes. */
  read(ref: Ref, path: string, options?: CallOptions): Promise<Uint8Array>;
  /** A Markdown summary for a fresh conversation. */
  brief(options?: CallOptions & { ref?: Ref }): Promise<string>;
  restore(
    ref: Ref,
    options?: WriteOptions & {
      only?: "files" | "context";
      paths?: string[];
      ignored?: boolean;
      git?: boolean;
      /** Go to the git branch that the checkpoint was taken on. No branch moves. */
      switchBranch?: boolean;
    },
  ): Promise<Outcome>;
  /** Takes back one checkpoint's changes, or with `turn` those of its agent's turn, and keeps later work. */
  revert(
    ref: Ref,
    options?: MergeOptions & { turn?: boolean; paths?: string[]; ignored?: boolean; git?: boolean },
  ): Promise<Outcome>;
  undo(options?: WriteOptions): Promise<Outcome>;
  redo(options?: WriteOptions): Promise<Outcome>;
  threads(options?: CallOptions): Promise<Thread[]>;
  /** Also switches to it, unless `into` names an empty directory for it to live in. */
  fork(
    name: string,
    options?: WriteOptions & { from?: Ref; into?: string; context?: Context },
  ): Promise<Outcome>;
  switchThread(name: string, options?: WriteOptions): Promise<Outcome>;
  merge(name: string, options?: MergeOptions & { state?: StateStrategy }): Promise<Outcome>;
  label(ref: Ref, label: string, options?: CallOptions): Promise<Checkpoint>;
  /** With `pinned: false`, it unpins. */
  pin(ref: Ref, options?: CallOptions & { pinned?: boolean }): Promise<Checkpoint>;
  delete(ref: Ref, options?: CallOptions): Promise<Checkpoint>;
  prune(options?: WriteOptions): Promise<Pruned>;
  /** What `exportBundle` would write. */
  previewExport(options?: ExportOptions): Promise<Outgoing>;
  /** `file` is relative to the current directory, here and in `importBundle`. */
  exportBundle(file: string, options?: ExportOptions): Promise<Exported>;
  /** Adds to the history, and never writes to the folder. Nor does `pull`. */
  importBundle(file: string, options?: CallOptions): Promise<Arrived>;
  /** Fails with CONFIRMATION_REQUIRED until a first push has been agreed to, in the editor or on the command line. */
  push(options?: RemoteOptions): Promise<Pushed>;
  pull(options?: RemoteOptions): Promise<Pulled>;
  /** Called when the history changes, through any process. It keeps the process alive until the result is called. */
  onChange(listener: () => void): () => void;
  close(): Promise<void>;
}

export type OpenWorkspace = (folder: string, options?: OpenOptions) => Promise<Workspace>;
