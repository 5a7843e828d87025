// Remedies as commands that can be pasted. The command line prints them, and the library and JSON have them as text.
// No other file below the front ends may name a command.
import { entryFor, wordAdvice, type Advice, type Remedy, type RemedyTable } from "../remedy";

/** A path is relative to the folder, and so needs the command to say which folder that is. */
export type Word = string | { path: string };

/** Spells a `checkpoint` command as it must be typed from where the user is. */
export type Spell = (...words: Word[]) => string;

/** The words that follow `checkpoint`, or a phrase where no command does it. */
const COMMANDS: RemedyTable<Word[] | string> = {
  save: () => ["save"],
  runCheck: () => ["run", "--check", "--", "COMMAND"],
  listCheckpoints: () => ["list"],
  review: () => ["review"],
  listThreads: () => ["threads"],
  listUnprotected: () => ["status"],
  show: () => ["show", "REF"],
  undo: () => ["undo"],
  redo: () => ["redo"],
  finishWrite: () => ["restore", "--continue"],
  restore: ({ ref }) => ["restore", ref],
  restoreOnBranch: ({ ref }) => ["restore", ref, "--switch"],
  reapply: ({ ref }) => ["restore", ref, "--reapply"],
  fileHistory: ({ path }) => ["list", "--path", { path }],
  outsideCopy: ({ ref, path }) => ["cat", ref, path],
  verify: () => ["verify"],
  repair: () => ["verify", "--repair"],
  doctor: () => ["doctor"],
  showStorage: () => ["stats"],
  previewPrune: () => ["prune", "--dry-run"],
  prune: () => ["prune"],
  newHistory: () => ["relink", "--new"],
  listStores: () => ["stores"],
  chooseFolder: () => ["-C", "DIR"],
  relink: ({ from }) => ["relink", ...(from === undefined ? [] : [from])],
  recoverWorktree: ({ folder }) => ["worktrees", "recover", folder],
  changeSetting: ({ key, value }) => ["config", key, value],
  replaceChannel: ({ channel }) => ["set", channel, "JSON", "--replace"],
  requestApproval: () => ["gate", "request", "QUESTION"],
  showGate: ({ id }) => ["gate", "status", ...(id === undefined ? [] : ["--id", id])],
  reviewGate: ({ id }) => ["gate", "status", "--id", id],
  approve: () => ["gate", "approve"],
  reject: () => ["gate", "reject"],
  connect: ({ agent = "AGENT" }) => ["connect", agent],
  disconnect: ({ agent = "AGENT" }) => ["disconnect", agent],
  listRemotes: () => ["remote"],
  addRemote: () => ["remote", "add", "NAME", "URL"],
  push: ({ remote }) => ["push", remote],
  mendRemote: ({ remote }) => ["push", remote, "--check"],
  removeRemote: ({ remote }) => ["remote", "remove", remote],
  acceptRemote: ({ remote }) => ["remote", "set", remote, "--same-project"],
  setPassword: ({ variable }) => `the environment variable ${variable}`,
};

/** A stored failure may have been written by a version that has more remedies. */
export function isKnownRemedy({ kind }: Remedy): boolean {
  return Object.hasOwn(COMMANDS, kind);
}

export function commandFor(remedy: Remedy, spell?: Spell): string {
  const words = entryFor(COMMANDS, remedy);
  if (typeof words === "string") return words;
  const isHere = !remedy.isElsewhere && remedy.kind !== "chooseFolder";
  return `\`${spell && isHere ? spell(...words) : spellCommand(words)}\``;
}

/** Without `spell`, the commands are as typed in the folder itself. */
export function withCommands(advice: Advice, spell?: Spell): string {
  return wordAdvice(advice, (remedy) => commandFor(remedy, spell));
}

/** Git can deepen a shallow history from only one remote at a time. */
export function fetchCommand(remotes: readonly string[], isShallow: boolean): string {
  const names = isShallow ? remotes.slice(0, 1) : remotes;
  const flags = isShallow ? ["--unshallow"] : names.length > 1 ? ["--multiple"] : [];
  const end = names.some((name) => name.startsWith("-")) ? ["--"] : [];
  return ["git", "fetch", ...flags, ...end, ...names].map(shellWord).join(" ");
}

export function asPaths(paths: readonly string[]): Word[] {
  return paths.map((path) => ({ path }));
}

export function spellCommand(words: readonly Word[]): string {
  return ["checkpoint", ...words.map(textOf)].map(shellWord).join(" ");
}

/** Quotes a word for a POSIX shell, or PowerShell on Windows. */
export function shellWord(word: string): string {
  if (/^[\w./-][\w./~-]*$/.test(word)) return word;
  return process.platform === "win32"
    ? `'${word.replace(/['‘-‛]/g, "$&$&")}'`
    : `'${word.replaceAll("'", "'\\''")}'`;
}

function textOf(word: Word): string {
  if (typeof word === "string") return word;
  return word.path.startsWith("-") ? `./${word.path}` : word.path || ".";
}
