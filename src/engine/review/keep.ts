// Keeping changes only the store: it records the file's weave with those changes marked.
import type { WovenHunk } from "../../history/review/hunks";
import { kept, mapParts, marksOf, type Choice, type Weave } from "../../history/review/weave";
import type { Activity } from "../../model/activity";
import type { ParsedInputOf } from "../../model/operations";
import type { Review } from "../../model/review";
import { putJson } from "../../store/objects/object-writer";
import type { ReviewedFile } from "../../store/objects/reviewed-files";
import type { Engine } from "../engine";
import { refuseIfBusy } from "../lookup/folder-state";
import { withRecorder } from "../record/recorder";
import { pendingIn, readPast, type FollowedFile, type Pending } from "../view/pending/pending";
import { toStored } from "../view/pending/stored-weave";
import { isAgents, type Step } from "../view/pending/tracks";
import { choose } from "./choice";
import { present } from "./review";

export async function keepChanges(
  engine: Engine,
  input: ParsedInputOf<"keepChanges">,
  activity: Activity,
): Promise<Review> {
  const pending = await amendWeaves(engine, "Before keeping changes", activity, async (before) => {
    const { files, turn } = choose(engine, await engine.catalog.current(activity), before, input);
    return files.map(({ file, hunks }) => {
      const isChosen = upTo(turn, hunks);
      return { file, amend: (weave) => mapParts(weave, (lines) => kept(lines, isChosen)) };
    });
  });
  return present(engine, pending, input.withPatches, activity);
}

/** A turn's part of a hunk cannot be kept without the earlier parts that it was made on. */
function upTo(turn: string | undefined, hunks: readonly WovenHunk[]): Choice {
  const limits = new Map<number, number>();
  for (const { lines } of hunks) {
    const own = lines.flatMap(marksOf).filter((mark) => turn === undefined || mark.turn === turn);
    const limit = own.reduce((most, { order }) => Math.max(most, order), 0);
    // A line that the user has typed over is not in the hunk that they see.
    for (const { id, isGone } of lines) if (!isGone) limits.set(id, limit);
  }
  return ({ id }, { state, order }) => state === "pending" && order <= (limits.get(id) ?? 0);
}

export interface Amendment {
  file: FollowedFile;
  /** It is given the weave as the agents last left the file. What others have done since is followed again. */
  amend: (weave: Weave) => Weave;
}

/** Takes a checkpoint if the folder has changed, so that each weave is of a stored version. Gives what waits afterwards. */
export async function amendWeaves(
  engine: Engine,
  label: string,
  activity: Activity,
  decide: (pending: Pending) => Promise<Amendment[]> | Amendment[],
): Promise<Pending> {
  const { store } = engine;
  if (!store.exists || !store.history.head) {
    const nothing = { files: [], reviewed: [] };
    await decide(nothing);
    return nothing;
  }
  // A refusal here is no failure to save, which is what `saves` would report it as.
  return withRecorder(engine, activity, { saves: false }, async (recorder) => {
    refuseIfBusy(store);
    if (await recorder.haveFilesChanged())
      await recorder.checkpoint({ type: "auto", isBoundary: true, label });
    const { trees, snapshot } = recorder;
    if (!snapshot) throw new Error("the folder has not been captured");
    const now = { trees, tree: snapshot.tree.hash, head: snapshot.git.head };
    const read = async (): Promise<Pending> =>
      pendingIn(engine, await readPast(engine, activity), now, activity);
    const before = await read();
    const amendments = await decide(before);
    if (amendments.length === 0) return before;

    const replaced = new Set(amendments.map(superseded));
    const files = [...before.reviewed.filter((each) => !replaced.has(each)), ...amendments.map(stored)];
    const hash = putJson(recorder.transaction.objects.redundant, files, store.history.agents.reviewed);
    recorder.record({ kind: "reviewed", files: hash });
    recorder.commit();
    return read();
  });
}

/** A weave from before a write may be another thread's, which needs it still. */
function superseded({ file: { weaver } }: Amendment): ReviewedFile | undefined {
  const { steps, reviewed } = weaver.track;
  const isWrite = (step: Step): boolean => "author" in step && step.author.kind === "write";
  return steps.slice(0, weaver.agentsSteps).some(isWrite) ? undefined : reviewed;
}

function stored({ file: { weaver }, amend }: Amendment): ReviewedFile {
  const { steps, reviewed } = weaver.track;
  const last = steps.findLast(isAgents);
  const checkpoints = [...(reviewed?.checkpoints ?? []), ...(last?.checkpoint ? [last.checkpoint] : [])];
  return toStored(amend(weaver.weave(weaver.agentsSteps)), (last ?? reviewed)?.path ?? "", checkpoints);
}
