// Takes pending changes back, through the one write path.
import { isUtf8 } from "node:buffer";
import { resolve } from "node:path";
import { isNotebook } from "../../history/merge/file-merge";
import { editsSince } from "../../history/merge/tree-merge";
import { foundationsOf } from "../../history/review/selection";
import {
  BYTE_ORDER_MARK,
  fileOf,
  isShown,
  undone,
  type Choice,
  type Line,
  type Weave,
} from "../../history/review/weave";
import { diffTrees } from "../../history/tree-diff";
import { isJson } from "../../history/unsaved-edits";
import type { Activity } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { decodeText } from "../../model/decode-text";
import { CheckpointError } from "../../model/errors";
import { blobsOf, readablePath } from "../../model/git-state";
import type { ParsedInputOf } from "../../model/operations";
import type { Outcome, Warning } from "../../model/results";
import { nameSome, plural } from "../../model/wording";
import { readStoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import type { Snapshot } from "../capture/snapshot";
import type { Engine } from "../engine";
import { pendingIn, readPast, type FollowedFile } from "../view/pending/pending";
import { treeWith, type Reversal } from "../view/pending/reviewed-side";
import { threeWayTarget } from "../write/three-way";
import { writeFolder } from "../write/write-folder";
import { choose, nothingWaits, type Chosen } from "./choice";

interface Undoing extends Reversal {
  isChosen: Choice;
}

export function undoChanges(
  engine: Engine,
  input: ParsedInputOf<"undoChanges">,
  activity: Activity,
): Promise<Outcome> {
  return writeFolder(engine, "revert-pending", input, activity, async () => {
    const { head } = engine.store.history;
    if (!head) throw nothingWaits();
    const past = await readPast(engine, activity);
    const catalog = await engine.catalog.current(activity);
    let undoings: Undoing[] = [];
    return {
      subject: "",
      source: head,
      touchesFiles: true,
      async prepare({ tree, git }, trees) {
        const pending = await pendingIn(engine, past, { trees, tree: tree.hash, head: git.head }, activity);
        const chosen = choose(engine, catalog, pending, input);
        if (chosen.files.length === 0) throw nothingWaits();
        undoings = chosen.files.map((each) => undoingOf(each, chosen.turn));
        requireStandingAlone(undoings);
        // The source must be the same in a preview and in the write that it approves.
        const turn = chosen.turn ?? chosen.files[0]?.hunks[0]?.turns[0] ?? "";
        return { subject: subjectOf(chosen), source: catalog.turns.firstOf(turn) ?? head };
      },
      target(current, trees, objects) {
        const { hash } = current.tree;
        const { tree, blocked } = treeWith({ trees, tree: hash, catalog }, undoings, (bytes) =>
          objects.put(bytes),
        );
        if (blocked.length > 0)
          throw new CheckpointError(
            "CONFLICT",
            `${nameSome(blocked)} cannot come back, because another file is in the way.`,
            "Nothing was written. Undo that file too, or move it, and try again.",
            { paths: blocked },
          );
        const byPath = new Map(undoings.map((each) => [each.file.weaver.track.path, each]));
        const typed = new Map(
          current.unsaved.map((text) => [text, withoutHunks(text, byPath.get(text.path))]),
        );
        const others = { ...current, unsaved: current.unsaved.filter((text) => !typed.get(text)) };
        const merged = threeWayTarget(
          engine,
          { current: others, trees, objects },
          {
            editSets: [{ edits: diffTrees(trees, hash, tree).edits, editsHere: editsSince(trees, hash) }],
            settling: { markers: false, keep: [], take: [] },
            names: { ours: "current", theirs: "reviewed" },
            mayTouch: true,
          },
        );
        return {
          ...merged,
          warnings: [
            ...(merged.warnings ?? []),
            ...stagedWarnings(engine, current, objects.reader, undoings),
          ],
          unsaved: [...merged.unsaved, ...[...typed.values()].flatMap((text) => text ?? [])],
        };
      },
    };
  });
}

/** An agent may have run `git add`. An undo writes no git data, so the user's next commit would hold the change even so. */
function stagedWarnings(
  { folder }: Engine,
  { gitState }: Snapshot,
  objects: ObjectReader,
  undoings: readonly Undoing[],
): Warning[] {
  const repository = gitState && unlessDamaged(() => readStoredGitState(objects, gitState).repository);
  if (!repository) return [];
  const top = resolve(folder, repository.workTree);
  const staged = new Map(
    repository.staged.map((each) => [resolve(top, readablePath(each.path)), blobsOf(each)]),
  );
  const paths = undoings.flatMap(({ file: { weaver }, isChosen }) => {
    const { path } = weaver.track;
    return staged.get(resolve(folder, path))?.some((id) => weaver.isAfter(isChosen, id)) ? path : [];
  });
  const message = `Git's index is left as it is, and still has what is undone in ${nameSome(paths)}. Stage that again before you commit with git.`;
  return paths.length > 0 ? [{ code: "STILL_STAGED", message }] : [];
}

function subjectOf({ files }: Chosen): string {
  const count = files.reduce((sum, { hunks }) => sum + hunks.length, 0);
  const paths = files.map(({ file }) => file.waiting?.path);
  return `${plural(count, "change")} in ${paths.length === 1 ? paths[0] : plural(paths.length, "file")}`;
}

function undoingOf({ file, hunks }: Chosen["files"][number], turn: string | undefined): Undoing {
  const ids = new Set(hunks.flatMap(({ lines }) => lines.map(({ id }) => id)));
  const isChosen: Choice = ({ id }, mark) =>
    ids.has(id) && mark.state === "pending" && (turn === undefined || mark.turn === turn);
  const weave = file.weaver.weave();
  const woven = withUsersEnds(file, without(weave, isChosen));
  const [was, becomes] = isNotebook(file.weaver.track.path) ? [fileOf(weave, isShown), woven] : [];
  const reads = (each: typeof woven): boolean =>
    !Buffer.isBuffer(each?.content) || isJson(decodeText(each.content).text);
  if (was && becomes && reads(was) && !reads(becomes))
    throw new CheckpointError(
      "CONFLICT",
      `${was.path} has been edited or run since, and would be no notebook without those lines.`,
      "Nothing was written. Undo the turn in the history instead, which works by cell.",
    );
  return { file, woven, isChosen };
}

/** A byte order mark or a last line feed that the user has added is the file's, although it is on an agent's line. */
function withUsersEnds({ weaver }: FollowedFile, woven: Reversal["woven"]): Reversal["woven"] {
  if (woven?.kind !== "file" || !Buffer.isBuffer(woven.content) || woven.content.length === 0) return woven;
  const [left, now] = [weaver.weave(weaver.agentsSteps), weaver.weave()].map(({ body }) =>
    body.filter(isShown),
  );
  const hasMark = (lines: Line[] = []): boolean => lines[0]?.text.startsWith(BYTE_ORDER_MARK) ?? false;
  const isOpenEnded = (lines: Line[] = []): boolean => lines.at(-1)?.text.endsWith("\n") === false;
  let text = woven.content.toString("latin1");
  if (hasMark(now) && !hasMark(left) && !text.startsWith(BYTE_ORDER_MARK)) text = BYTE_ORDER_MARK + text;
  if (isOpenEnded(left) && !text.endsWith("\n")) text += /\r?\n$/.exec(now?.at(-1)?.text ?? "")?.[0] ?? "";
  return { ...woven, content: Buffer.from(text, "latin1") };
}

function without(weave: Weave, isChosen: Choice): Reversal["woven"] {
  return fileOf(weave, (line) => undone([line], isChosen).some(isShown));
}

/** One turn's part of a hunk cannot go from under a later turn's. */
function requireStandingAlone(undoings: readonly Undoing[]): void {
  const paths = undoings.flatMap(({ file: { weaver }, isChosen }) => {
    const stays: Choice = (line, mark) => mark.state === "pending" && !isChosen(line, mark);
    const isNeeded = foundationsOf(weaver.weave(), stays).some(
      (line) => line.added && isChosen(line, line.added),
    );
    return isNeeded ? weaver.track.path : [];
  });
  if (paths.length === 0) return;
  throw new CheckpointError(
    "CONFLICT",
    `A later turn has changed the same lines of ${nameSome(paths)}.`,
    "Nothing was written. Undo the later turn first, or undo those hunks whole.",
    { paths },
  );
}

/** An editor's text loses the same lines as its file, and keeps what was typed, even among them. */
function withoutHunks(typed: UnsavedText, undoing: Undoing | undefined): UnsavedText | undefined {
  if (!undoing || typed.untitled || typed.notebookType || undoing.woven?.path !== typed.path)
    return undefined;
  const { file, isChosen } = undoing;
  const [saved, content] = [
    fileOf(file.weaver.weave(), isShown),
    without(file.weaver.withText(typed.text), isChosen),
  ].map((each) => (Buffer.isBuffer(each?.content) && isUtf8(each.content) ? each.content : undefined));
  return saved && content && { ...typed, text: decodeText(content).text };
}
