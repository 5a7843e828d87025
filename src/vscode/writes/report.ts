import { isMissed } from "../../model/checkpoint";
import type { ErrorJson } from "../../model/errors";
import { worthIncluding } from "../../model/inclusion";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Conflict, Outcome, UnsavedEdit } from "../../model/results";
import { nameSome } from "../../model/wording";
import { WRITES } from "../../model/writes";
import { includePaths } from "../coverage/include";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { buttonsFor, type Buttons } from "../ui/remedies";
import { offer } from "../ui/run-command";
import { describeConflict, describeDone, describeSkipped, type DoneWording } from "./write-text";

/** What a command returns for each folder. */
export interface FolderWrite {
  folder: string;
  outcome?: Outcome;
  /** Editors whose unsaved text was left as it was. */
  editorsLeftAlone?: Conflict[];
  error?: ErrorJson;
}

export interface Afterwards {
  note?: string;
  buttons?: Buttons;
}

/** One notification for the whole write, with the way back. The log lists every path that was not written. */
export function reportWrite(
  notifier: Notifier,
  byFolder: ReadonlyMap<TrackedFolder, FolderWrite>,
  {
    done,
    isQuiet,
    note,
    buttons: more,
    ...wording
  }: { done: string; isQuiet?: boolean } & Afterwards & DoneWording,
): void {
  const results = [...byFolder.values()];
  const written = results.flatMap(({ folder, outcome }) =>
    outcome ? [{ folder: { name: folder }, outcome }] : [],
  );
  const first = written[0]?.outcome;
  const way = first && WRITES[first.operation].reversedBy;
  const buttons: Buttons = way
    ? { [WRITES[way].verb]: offer(`${way}Restore`, { safety: first.safety ?? undefined }) }
    : {};
  Object.assign(buttons, more);
  const missed = results.flatMap((result) =>
    missedIn(result).map((line) => (results.length > 1 ? `${result.folder}: ${line}` : line)),
  );
  for (const warning of written.flatMap(({ outcome }) => outcome.warnings))
    notifier.log.warn(problemText(warning));
  const includable = [...byFolder]
    .map(([folder, { outcome }]) => ({ folder, paths: worthIncluding(outcome?.skipped ?? []) }))
    .filter(({ paths }) => paths.length > 0);
  const plain = describeDone(done, written, wording);
  let summary = plain;
  if (note) summary += ` ${note}`;
  const edited = results.flatMap(unsavedEditsMade);
  const returned = edited.filter(({ text }) => text !== null).map(({ path }) => path);
  const setAside = edited.filter(({ text }) => text === null).map(({ path }) => path);
  if (returned.length > 0) summary += ` Unsaved text came back in ${nameSome(returned)}.`;
  if (setAside.length > 0) summary += ` Unsaved text was set aside in ${nameSome(setAside)}.`;
  if (includable.length > 0) {
    summary += ` Not protected: ${nameSome(includable.flatMap(({ paths }) => paths))}.`;
    buttons.Include = async () => {
      for (const { folder, paths } of includable) await includePaths(folder, paths, notifier);
    };
  }
  // What stays changed outside the folder, or in git's index, is in no list of skipped paths, so the summary has to name it.
  for (const [{ key }, { outcome }] of byFolder)
    for (const { code, message, cause, advice } of outcome?.warnings ?? []) {
      if (!["OUTSIDE_FOLDER", "HARD_LINK", "STILL_STAGED", "WORKTREE_REMOVED"].includes(code)) continue;
      summary += ` ${cause ?? message}`;
      Object.assign(buttons, buttonsFor(advice, key));
    }
  if (missed.length === 0 && isQuiet && summary === plain) return notifier.brief(`${done}.`);
  if (missed.length === 0) return notifier.info(summary, buttons);
  notifier.log.warn(["Not restored:", ...missed].join("\n  "));
  notifier.warn(`Done in part. ${summary} Not restored: ${nameSome(missed)}.`, {
    ...buttons,
    ...notifier.logButton,
  });
}

/** A three-way write only carries its change into the text that is there. */
function unsavedEditsMade({ outcome, editorsLeftAlone = [] }: FolderWrite): UnsavedEdit[] {
  if (!outcome || WRITES[outcome.operation].isThreeWay) return [];
  return outcome.unsaved.filter(
    ({ path, text, expected }) =>
      text !== expected && !editorsLeftAlone.some((editor) => editor.path === path),
  );
}

function missedIn({ outcome, editorsLeftAlone = [], error }: FolderWrite): string[] {
  return [
    ...(error ? [problemText(error).replace(/\.$/, "")] : []),
    ...(outcome?.skipped.filter(isMissed).map(describeSkipped) ?? []),
    ...editorsLeftAlone.map((editor) => `the editor of ${describeConflict(editor)}`),
  ];
}
