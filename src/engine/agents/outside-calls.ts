// Records the files outside the folder that an edit tool writes. What a shell command writes there cannot be known.
import { isAbsolute, relative, sep } from "node:path";
import { beforeReplacements } from "../../history/merge/replacements";
import type { AgentEvent } from "../../model/agent-event";
import { hasCode } from "../../model/errors";
import { isSafePath } from "../../model/paths";
import { hashOf } from "../../store/encoding/hashing";
import { isSameSession } from "../../store/journal/agent-ledger";
import type { OutsideEdit } from "../../store/objects/outside-edits";
import { pathInFolder, whereWriteLands } from "../../workspace/folder-path";
import { exclusionsIn } from "../../workspace/git/excluded-paths";
import { readOutside, type OutsideState } from "../../workspace/outside-file";
import type { Engine } from "../engine";
import { isAsBefore, readOutsideEdits } from "../lookup/outside-edits";
import { MAX_COPY_BYTES, outsideEditsToRewrite, outsideEvent } from "../record/outside-list";
import type { HookCall } from "./hook-call";
import { keyOfEdit } from "./tool-calls";

type Edited = Extract<AgentEvent["what"], { kind: "edit" }>;
/** What a file held before the call. */
type Before = OutsideState | { kind: "worked-out"; bytes: Buffer } | { kind: "unseen" };

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;

/** Call it once the event has opened or closed its tool calls. */
export function noteOutsideEdits(call: HookCall): void {
  const { recorder, event } = call;
  const { engine } = recorder;
  const named = namedOutside(call);
  const isOver = ({ call: key, turn }: OutsideEdit): boolean =>
    key !== undefined && isSameSession(turn, event) && !call.record.calls.some((open) => open.key === key);
  if (named.size === 0 && !readOutsideEdits(engine.store)?.some(isOver)) return;

  const old = outsideEditsToRewrite(engine);
  const added = [...named].flatMap(([path, given]) =>
    isListed(call, old, path) ? [] : (editOf(call, path, given) ?? []),
  );
  // A call that was refused or failed changed nothing, and nor did a turn that put the file back.
  const hasEnded = (edit: OutsideEdit): boolean =>
    isOver(edit) ||
    (event.what.kind === "edit" &&
      edit.call === undefined &&
      named.has(edit.path) &&
      edit.turn.id === call.workingTurn.id);
  const settled = old.flatMap((edit) => {
    if (!hasEnded(edit)) return edit;
    if (isAsBefore(engine, edit)) return [];
    return edit.call === undefined ? edit : { ...edit, call: undefined };
  });
  const edits = [...settled, ...added];
  if (edits.length !== old.length || edits.some((edit, index) => edit !== old[index]))
    recorder.record(outsideEvent(engine, recorder.transaction.objects, edits));
}

/** They are listed with the turn's files outside the folder, so that undoing the turn names them. */
export function noteRemovedWorktrees(call: HookCall): void {
  const { engine, transaction } = call.recorder;
  const added = (call.event.removed ?? []).map(({ folder, isSaved }): OutsideEdit => ({
    path: folder,
    turn: call.workingTurn,
    at: Date.now(),
    isNew: false,
    noCopy: isSaved ? "worktree" : "unsaved-worktree",
  }));
  if (added.length > 0)
    call.recorder.record(
      outsideEvent(engine, transaction.objects, [...outsideEditsToRewrite(engine), ...added]),
    );
}

/** By real path, with the path as the tool gave it. */
function namedOutside({ recorder, event: { what, outside } }: HookCall): Map<string, string> {
  const { fs, folder } = recorder.engine;
  const paths = (what.kind === "tool-start" || what.kind === "edit") && what.paths ? what.paths : [];
  // One that lies inside the folder is no part of it.
  const isInWorktree = (path: string): boolean => outside?.some((place) => place.path === path) === true;
  return new Map(
    paths
      .filter(
        (path) =>
          isAbsolute(path) &&
          !path.includes("\0") &&
          (pathInFolder(fs, folder, path) === undefined || isInWorktree(path)),
      )
      .filter((path) => !outside?.some((place) => place.path === path && place.kind === "notes"))
      .map((path) => [whereWriteLands(fs, path), path]),
  );
}

/** A turn keeps only the version from before its first edit. */
function isListed(call: HookCall, edits: readonly OutsideEdit[], path: string): boolean {
  const key = keyOfEdit(call);
  return edits.some(
    (edit) =>
      edit.path === path &&
      (edit.turn.id === call.workingTurn.id ||
        (isSameSession(edit.turn, call.event) && (edit.call === key || edit.isScratch))),
  );
}

function editOf(call: HookCall, path: string, given: string): OutsideEdit | undefined {
  const { what, outside } = call.event;
  const now = readOutside(call.recorder.engine.fs, path, MAX_COPY_BYTES);
  if (now.kind === "other") return undefined;
  const before = what.kind === "edit" ? workOutBefore(what, given, now) : now;
  const place = outside?.find((each) => each.path === given);
  const isNew = before.kind === "absent";
  const isJustBorn =
    before.kind === "unseen" && "bornAt" in now && (now.bornAt ?? 0) >= call.lastHeardAt - CLOCK_SLACK_MS;
  const edit: OutsideEdit = {
    path,
    turn: call.workingTurn,
    at: Date.now(),
    isNew,
    folder: place?.folder,
    call: what.kind === "edit" ? undefined : keyOfEdit(call),
  };
  if (place?.kind === "temporary" && (isNew || isJustBorn)) return { ...edit, isScratch: true };
  if (isNew) return edit;
  const { engine } = call.recorder;
  // The tool may have reached it through a link that this folder excludes.
  const isExcluded = isKeptOut(engine, engine.folder, given) || isKeptOut(engine, place?.folder, path);
  const noCopy = place?.kind === "recorded" ? "elsewhere" : isExcluded ? "excluded" : undefined;
  const kept: ReturnType<typeof copyOf> = noCopy ? { noCopy } : copyOf(call, before);
  return { ...edit, ...kept, stamp: "noCopy" in kept && "stamp" in before ? before.stamp : undefined };
}

/** Whether that folder's `.checkpointignore` lists it. One that cannot be read may. */
function isKeptOut({ git }: Engine, folder: string | undefined, absolute: string): boolean {
  if (folder === undefined) return false;
  const path = relative(folder, absolute).split(sep).join("/");
  try {
    return isSafePath(path) && exclusionsIn(git, folder)(path);
  } catch (error) {
    if (hasCode(error, "RULES_UNREADABLE")) return true;
    throw error;
  }
}

/** For an agent that reports a tool call only after it has written. */
function workOutBefore({ original, replacements = [] }: Edited, given: string, now: OutsideState): Before {
  if (original === null) return { kind: "absent" };
  if (original !== undefined) return { kind: "worked-out", bytes: Buffer.from(original) };
  const own = replacements.filter(({ path = given }) => path === given);
  const bytes = now.kind === "file" && own.length > 0 ? beforeReplacements(now.bytes, own) : undefined;
  return bytes ? { kind: "worked-out", bytes } : { kind: "unseen" };
}

function copyOf(
  { recorder }: HookCall,
  before: Before,
): Pick<OutsideEdit, "copy"> | Pick<OutsideEdit, "noCopy"> {
  if (!("bytes" in before))
    return { noCopy: before.kind === "too-large" || before.kind === "unreadable" ? before.kind : "unseen" };
  // Like an ignored file, it is not the project's and may hold secrets, so the same setting keeps it out.
  if (!recorder.config.keepIgnored) return { noCopy: "off" };
  const { bytes } = before;
  if (recorder.engine.store.isForgotten(hashOf(bytes))) return { noCopy: "removed" };
  return { copy: { hash: recorder.transaction.objects.put(bytes), size: bytes.length } };
}
