// Whether a write has taken a turn back. Later work that happens to do so is not an undo, and later work in the same
// lines does not end one.
import { haveSameCells, mergeFile, mergeLimitOf } from "../../history/merge/file-merge";
import { TAKING_BACK } from "../../history/merge/text-merge";
import { isContent, type Edit, type Hash } from "../../model/tree";
import type { CatalogQueries, Lineage } from "../../store/catalog/queries";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Engine } from "../engine";
import { isOnlySwitch } from "../lookup/branch-line";
import type { TurnRecord } from "../lookup/turn-record";

type Version = Hash | null;
export type Verdict = "present" | "absent" | "unclear";

export function isUndone(
  engine: Engine,
  catalog: CatalogQueries,
  line: Lineage,
  record: TurnRecord,
): boolean {
  const files = record.edits.filter(({ before, after }) => isContent(before) || isContent(after));
  const meant = files.filter(({ path }) => !record.offered.has(path));
  return (
    files.length > 0 &&
    (meant.length > 0 ? meant : files).every((edit) => isTakenBack(engine, catalog, line, record, edit))
  );
}

/** Whether that is so of its edit of one file. */
export function isTakenBack(
  engine: Engine,
  catalog: CatalogQueries,
  line: Lineage,
  record: TurnRecord,
  edit: Edit,
): boolean {
  const { first: startedAt = 0, last: editedAt = 0 } = record.spans.get(edit.path) ?? {};
  if (catalog.turns.lastWrite() <= editedAt) return false;
  const { verdictOf, takesBack } = judge(engine, record, edit);
  const steps = catalog.turns.versionsOf(edit.path, line);
  /** Whether the edit was undone when each version was last in the folder. */
  const known = new Map<Version, boolean>();
  /** A write that moves the file there takes back the turn's own rename. Any other move takes the edit along. */
  const isDeletedByTurn = (path: string): boolean =>
    record.edits.some((each) => each.path === path && !each.after);
  let isBack = false;
  const isBackAfter = (from: Version, to: Version): boolean =>
    takesBack(from, to) || afterWrite(isBack, verdictOf(from), verdictOf(to), known.get(to));

  // A write that switches to the turn's branch is measured from the version that the branch was left with.
  const switches = catalog.turns
    .writesToBranches(line, editedAt)
    .flatMap((number) => catalog.byNumber(number) ?? [])
    .filter((write) => isOnlySwitch(engine, catalog, write));
  const branch = switches.length > 0 ? catalog.byNumber(editedAt)?.git.branch : undefined;
  let [inFolder, onBranch]: [Version, Version] = [null, null];
  let visit: { safety: string | null; isBack: boolean; onBranch: Version } | undefined;
  const passSwitchesBefore = (number: number): void => {
    const passed = switches.splice(0, switches.filter((write) => write.number < number).length);
    for (const { git, parent, lineage } of passed) {
      if (branch && git.branch === branch) {
        visit = { safety: parent, isBack, onBranch };
        if (inFolder !== onBranch) isBack = isBackAfter(onBranch, inFolder);
        onBranch = inFolder;
      } else if (visit?.safety === lineage.source) ({ isBack, onBranch } = visit);
    }
  };

  for (let step = steps.shift(); step; step = steps.shift()) {
    const { number, hash, oldHash, movedTo, addsFiles } = step;
    passSwitchesBefore(number);
    const isSwitch = switches[0]?.number === number;
    const isWrite = step.isWrite && !isSwitch;
    inFolder = hash;
    if (step.branch === branch && !isSwitch) onBranch = hash;
    if (number <= editedAt) {
      if (!known.has(oldHash)) known.set(oldHash, true);
      known.set(hash, number < startedAt);
    } else if (movedTo !== undefined && !(isWrite && isDeletedByTurn(movedTo))) {
      // The content goes along to its new name.
      inFolder = oldHash;
      if (step.branch === branch && !isSwitch) onBranch = oldHash;
      steps.splice(
        0,
        steps.length,
        ...catalog.turns.versionsOf(movedTo, line).filter((each) => each.number > number),
      );
    } else if (!(addsFiles && isContent(edit.before) && isContent(edit.after))) {
      // A change of mode alone matters if that is all the turn changed.
      if (isWrite && hash === oldHash) isBack = isBack !== isOnlyMode(edit);
      else if (isWrite) isBack = isBackAfter(oldHash, hash);
      known.set(hash, isBack);
    }
  }
  passSwitchesBefore(Infinity);
  return isBack;
}

/** `earlier` is the answer from when the version that it wrote was last in the folder. */
export function afterWrite(
  isBack: boolean,
  was: Verdict,
  is: Verdict,
  earlier: boolean | undefined,
): boolean {
  if (was !== "unclear" && is !== "unclear") return was === is ? isBack : is === "absent";
  return earlier ?? (is === "unclear" ? isBack : is === "absent");
}

export function verdictFrom(isAbsent: boolean | undefined, isPresent: boolean | undefined): Verdict {
  return isAbsent === isPresent ? "unclear" : isAbsent ? "absent" : "present";
}

function judge(
  { store: { objects } }: Engine,
  { remade }: TurnRecord,
  edit: Edit,
): { verdictOf(version: Version): Verdict; takesBack(from: Version, to: Version): boolean } {
  const [before, after] = [edit.before, edit.after].map((state) => (isContent(state) ? state.hash : null));
  const isMergeable = [edit.before, edit.after].every(
    (state) => isContent(state) && state.size <= mergeLimitOf(edit.path),
  );
  const read = (hash: Version | undefined): Buffer | undefined =>
    hash
      ? (remade.get(hash) ?? (objects.holds(hash) ? unlessDamaged(() => objects.get(hash)) : undefined))
      : undefined;
  const takesBack = (from: Version, to: Version): boolean => {
    const [older, newer, was, is] =
      isMergeable && before !== after ? [before, after, from, to].map(read) : [];
    const merged = older && newer && was && is && mergeFile(edit.path, newer, was, older, TAKING_BACK);
    return !!is && !!merged && merged.conflicts === 0 && merged.bytes.equals(is);
  };
  const verdictOf = (version: Version): Verdict => {
    if (version === after) return "present";
    if (version === before) return "absent";
    // A file that it deleted is back, whatever that holds now.
    if (after === null) return "absent";
    const [older, newer, now] = isMergeable ? [before, after, version].map(read) : [];
    if (!older || !newer || !now) return "unclear";
    const [without, withIt] = [
      mergeFile(edit.path, newer, now, older, TAKING_BACK),
      mergeFile(edit.path, older, now, newer, TAKING_BACK),
    ];
    const verdictBy = (isAsNow: (bytes: Buffer) => boolean): Verdict => {
      const [isAbsent, isPresent] = [without, withIt].map(
        (merged) => merged?.conflicts === 0 && isAsNow(merged.bytes),
      );
      return verdictFrom(isAbsent, isPresent);
    };
    const verdict = verdictBy((bytes) => bytes.equals(now));
    // Running a notebook neither makes an edit nor takes one back.
    return verdict === "unclear" ? verdictBy((bytes) => haveSameCells(edit.path, bytes, now)) : verdict;
  };
  return { verdictOf, takesBack };
}

function isOnlyMode({ before, after }: Edit): boolean {
  return isContent(before) && isContent(after) && before.hash === after.hash;
}
