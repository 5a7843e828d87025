import { CheckpointError } from "../../model/errors";
import type { Json } from "../../model/session-state";

export const ARGUMENT_TYPES = {
  /** A workspace folder's name or path. */
  folder: "string",
  ref: "string",
  /** The newer end of a turn, a rebase or a run of saves, where `ref` is the state before it. */
  until: "string",
  /** Any REF of a turn. A comparison then shows that turn's own changes. */
  turn: "string",
  path: "string",
  /** A line of that file, from 1. With `lastLine`, the first of several. */
  line: "number",
  lastLine: "number",
  /** The ids of changes that wait for review. */
  hunks: "list",
  /** What the file is called now, where `path` is its name in the checkpoint. */
  presentPath: "string",
  /** Means the state just before `ref`. */
  before: "boolean",
  /** Means the unsaved text that `ref` holds for `path`. */
  unsaved: "boolean",
  /** Means the agent's log as it was copied, and not a page that shows it. */
  raw: "boolean",
  /** The absolute path that a moved or deleted folder had. */
  from: "string",
  label: "string",
  phase: "string",
  only: "string",
  /** With false, a rewind leaves that part as it is. */
  files: "boolean",
  conversation: "boolean",
  /** False asks nothing. */
  confirm: "boolean",
  /** The write to reverse, by its safety checkpoint. An old notification's Undo must not undo a newer one. */
  safety: "string",

  text: "string",
  /** A task, a decision or a memory reference, by its present text. */
  item: "string",
  /** Tells apart items that have the same text. */
  index: "number",
  done: "boolean",
  agent: "string",
  note: "string",
  /** A request for approval. */
  id: "string",
  channel: "string",
  value: "json",
  command: "string",
  /** An agent's session id. */
  session: "string",
  /** These three settle the conflicts of a revert, a reapply or a merge. */
  markers: "boolean",
  keep: "list",
  take: "list",
  thread: "string",
  /** A thread's new name. */
  name: "string",
  /** A worktree's absolute path, its branch or its folder's name. */
  worktree: "string",
  /** The second thread or worktree of a comparison. */
  other: "string",
  /** How a merge treats the session state. */
  state: "string",
  /** The absolute path of a directory to fork into. */
  into: "string",
  /** The checkpoint that a bisect starts from. */
  good: "string",
  setup: "string",
  /** A file, as the Explorer's and the editor's menus give it. */
  uri: "string",
  /** The absolute path of a bundle. */
  file: "string",
  /** These two send what otherwise stays behind. With the second, a restore or a revert changes ignored files too. */
  prompts: "boolean",
  ignored: "boolean",
  /** A restore or a revert changes git's own state too. */
  git: "boolean",
  /** A restore goes to the git branch that its checkpoint was taken on. */
  switchBranch: "boolean",
  /** A remote's name. */
  remote: "string",
  url: "string",
  password: "string",
  mirror: "boolean",
  /** A remote holds this project, though its files look like another's. */
  sameProject: "boolean",
  /** A push reads all of the remote back. */
  check: "boolean",
  /** Patterns of the threads that a remote gets. */
  threads: "list",
  remove: "boolean",
} as const;

type Name = keyof typeof ARGUMENT_TYPES;

interface Values {
  string: string;
  boolean: boolean;
  number: number;
  json: Json;
  list: string[];
}

/** What a keybinding, a tree row or another extension can pass to a command. It asks for the rest. */
export type Arguments = {
  [Key in Exclude<Name, "only">]?: Values[(typeof ARGUMENT_TYPES)[Key]];
} & { only?: "files" | "context" };

export function parseArguments(given: unknown): Arguments {
  if (given === undefined || given === null) return {};
  if (typeof given !== "object" || Array.isArray(given)) {
    throw invalid(
      "A command's arguments must be an object.",
      'For example: { "label": "Before refactoring" }.',
    );
  }
  if ("target" in given) return parseArguments(given.target);
  // What a menu or a toolbar passes when it has no row to give.
  if (Object.keys(given).join() === "preserveFocus") return {};
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(ARGUMENT_TYPES, name)) {
      throw invalid(
        `There is no argument "${name}".`,
        `Choose from: ${Object.keys(ARGUMENT_TYPES).join(", ")}.`,
      );
    }
    const type = ARGUMENT_TYPES[name as Name];
    const isRight = type === "list" ? Array.isArray(value) : type === "json" || typeof value === type;
    if (value !== undefined && !isRight) {
      throw invalid(`The argument "${name}" must be a ${type}.`, "Correct it where the command is called.");
    }
  }
  if ("only" in given && given.only !== undefined && given.only !== "files" && given.only !== "context") {
    throw invalid('The argument "only" must be "files" or "context".', "Leave it out to restore both.");
  }
  return given;
}

export function required<Key extends Name>(given: Arguments, name: Key): NonNullable<Arguments[Key]> {
  const value = given[name];
  if (value !== undefined && value !== null) return value;
  throw invalid(`This command needs the argument "${name}".`, "Run it from a row in the Checkpoint sidebar.");
}

export function settlingIn({ markers, keep, take }: Arguments): Pick<Arguments, "markers" | "keep" | "take"> {
  return { markers, keep, take };
}

function invalid(message: string, hint: string): CheckpointError {
  return new CheckpointError("INVALID_INPUT", message, hint);
}
