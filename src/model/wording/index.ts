// Phrases that the editor, its page and the command line share, so that they say the same thing.
import { BURST_LABEL, type Checkpoint, type GitPosition, type Skipped } from "../checkpoint";
import type { Progress } from "../activity";
import type { Workflow } from "../session-state";
import type { Check } from "../workflow";

export function formatCount(count: number): string {
  // Most counts need no separator, and so spare a command the slow first use of `Intl`.
  return Number.isInteger(count) && count < 1000 && count >= 0
    ? String(count)
    : count.toLocaleString("en-US");
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a, b, c and 12 more". */
export function nameSome(names: readonly string[], most = 3): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${formatCount(rest)} more` : "");
}

/** One line of at most `most` characters, which never ends in half a character. */
export function clip(text: string, most: number): string {
  const line = text
    .slice(0, most * 20)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  if (line.length <= most && text.length <= most * 20) return line;
  return `${line.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function formatDuration(ms: number): string {
  const units = [
    [86_400_000, "d"],
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
  ] as const;
  const [size, unit] = units.find(([each]) => ms >= each) ?? [1, "ms"];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}

export function formatBytes(bytes: number): string {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

export function formatAge(time: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${plural(Math.floor(minutes / 60), "hour")} ago`;
  return `${plural(Math.floor(minutes / (24 * 60)), "day")} ago`;
}

/** "2026-12-22 15:00:07", in local time. After an `@` it is a REF. */
export function formatMoment(time: Date): string {
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toISOString().replace("T", " ").replace(/\..*/, "");
}

/** "Implementation, step 12 of 25", or null when there is neither. */
export function describePhase({ phase, step }: Pick<Workflow, "phase" | "step">): string | null {
  return [phase, step && `step ${step.index} of ${step.total}`].filter(Boolean).join(", ") || null;
}

const UNLABELLED: Record<Checkpoint["type"], string> = {
  user: "Saved checkpoint",
  phase: "Phase change",
  step: "Step",
  auto: "Automatic checkpoint",
  safety: "Safety checkpoint",
  restore: "Restore",
};

type Titled = Pick<Checkpoint, "label" | "type"> & Partial<Pick<Checkpoint, "git" | "switched" | "gitEvent">>;

/** One that nobody named is called after what git did, if that is known. */
export function titleOf({ label, type, git, switched, gitEvent }: Titled): string {
  if (label === null ? type === "auto" : label === BURST_LABEL && type === "step") {
    if (git && (switched || gitEvent === "rename")) return describeBranchChange({ git, gitEvent });
    if (gitEvent) return gitEvent === "pop" ? "Git stash pop" : "Git stash";
  }
  return label ?? UNLABELLED[type];
}

/** "Switched to feat", and with a count of what git changed for it, "Switched to feat (120 files)". */
export function describeSwitch({ branch, head }: GitPosition, count = 0): string {
  const files = count > 0 ? ` (${plural(count, "file")})` : "";
  return `Switched to ${branch === null ? `commit ${head?.slice(0, 7)}` : clip(branch, 100)}${files}`;
}

/** Of the first checkpoint on a branch: the switch, or "Branch renamed to feat". */
export function describeBranchChange(
  { git, gitEvent }: Pick<Checkpoint, "git" | "gitEvent">,
  count = 0,
): string {
  return gitEvent === "rename"
    ? `Branch renamed to ${clip(git.branch ?? "", 100)}`
    : describeSwitch(git, count);
}

/** Of the turn that a checkpoint is in. With agents in parallel, the active context may be another session's. */
export function promptOf({ turn, agent }: Pick<Checkpoint, "turn" | "agent">): string | undefined {
  return (turn?.session === agent.session && agent.prompt) || undefined;
}

export const SKIP_WORDS: Record<Skipped["reason"], string> = {
  ignored: "ignored",
  dependency: "dependency or cache folder",
  "too-large": "over the size limit",
  unreadable: "could not be read",
  special: "not a regular file",
  worktree: "a git worktree with its own history",
  "held-back": "held back: a restore removed the rule that ignored it",
  "unsafe-name": "its name cannot be stored safely",
  changing: "kept changing while it was read",
  git: "git's own data",
  withheld: "its contents were forgotten, or left behind by the sender",
  pruned: "this version was removed to make room",
  "too-many": "past the limits on ignored files",
  "database-log": "saved as part of its database",
  "server-data": "a database server's data folder",
  "version-control": "another version control system's own data",
  blocked: "something is in the way",
  changed: "changed during the restore, so it was left alone",
  unwritable: "could not be written",
  "other-actor": "left as it is",
};

/** The words for a skipped path's reason, and for an ignored one whether a copy is kept. */
export function whySkipped({ reason, kept, notKept }: Skipped): string {
  if (kept) return `${SKIP_WORDS[reason]}; a private copy is kept`;
  return notKept ? `${SKIP_WORDS[reason]}, and ${SKIP_WORDS[notKept]}` : SKIP_WORDS[reason];
}

const STAGE_WORDS: Record<Progress["stage"], string> = {
  waiting: "Waiting for another save or restore",
  scanning: "Scanning",
  reading: "Reading files",
  verifying: "Verifying",
  writing: "Writing files",
  indexing: "Indexing history",
  measuring: "Measuring the store",
  compacting: "Freeing space",
  searching: "Searching checkpoints",
  sending: "Sending",
  receiving: "Receiving",
};

export function describeProgress({ stage, done, total }: Progress): string {
  if (stage === "waiting") return STAGE_WORDS.waiting;
  return `${STAGE_WORDS[stage]}: ${formatCount(done)}${total === undefined ? "" : ` of ${formatCount(total)}`}`;
}

/** "Test passed" */
export function checkHeadline({ kind, result }: Pick<Check, "kind" | "result">): string {
  return `${kind === "test" ? "Test" : "Build"} ${result === "unknown" ? "result unknown" : result}`;
}
