// What a commit of the kept changes, or of some turns, holds. The commit itself is made by the caller's process.
import { LRUCache } from "lru-cache";
import {
  foundationsOf,
  hasEffect,
  keptIn,
  leavesOutRewrites,
  madeBy,
  selected,
  turnsIn,
  withRewrites,
} from "../../history/review/selection";
import {
  mapParts,
  marksOf,
  nameOf,
  PARTS,
  settled,
  type Choice,
  type Weave,
  type WovenFile,
} from "../../history/review/weave";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { CommitFile, CommitPlan, CommittedVersion, Review } from "../../model/review";
import { clip, nameSome } from "../../model/wording";
import { hashOf } from "../../store/encoding/hashing";
import type { Engine } from "../engine";
import { refuseIfBusy } from "../lookup/folder-state";
import { resolveTurn } from "../lookup/turn-record";
import { pendingNow } from "../view/pending/pending";
import { entryOf } from "../view/pending/reviewed-side";
import type { Weaver } from "../view/pending/weaver";
import { replyOfTurn } from "../view/turns";
import { amendWeaves } from "./keep";
import { present, turnsNamed } from "./review";

/** For each recent plan's digest, and the key of each file's weave, the names of the changes that it takes. */
const plans = new LRUCache<string, Map<string, Set<string>>>({ max: 16 });

export async function planCommit(
  engine: Engine,
  input: ParsedInputOf<"planCommit">,
  activity: Activity,
): Promise<CommitPlan> {
  if (engine.store.exists) refuseIfBusy(engine.store);
  const pending = await pendingNow(engine, activity);
  const catalog = await engine.catalog.current(activity);
  const named = new Set(input.turns.map((ref) => resolveTurn(engine, catalog, ref).turn.id));
  const meant = named.size > 0 ? named : new Set(pending.files.flatMap((file) => file.keptTurns));

  const files: CommitFile[] = [];
  const turns: string[] = [];
  const rewritten: string[] = [];
  const inPart = new Set<string>();
  const summary: unknown[] = [];
  const taken = new Map<string, Set<string>>();
  // For each turn that is built on and not chosen, the files in which it is.
  const needed = new Map<string, Set<string>>();
  for (const [done, { weaver }] of pending.files.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: pending.files.length });
    const weave = weaver.weave();
    const asMade = named.size > 0 ? madeBy(weave, named) : keptIn(weave);
    const isChosen = input.withRewrites ? withRewrites(weave, asMade, meant) : asMade;
    if (leavesOutRewrites(weave, isChosen, meant)) rewritten.push(weaver.track.path);
    for (const turn of turnsLeftOut(weaver, isChosen)) inPart.add(turn);
    const own = turnsIn(weave, isChosen);
    if (own.length === 0) continue;
    for (const { added } of foundationsOf(weave, isChosen))
      if (added && !named.has(added.turn))
        needed.set(added.turn, (needed.get(added.turn) ?? new Set<string>()).add(weaver.track.path));
    taken.set(weaver.keys[weaver.agentsSteps] ?? "", namesIn(weave, isChosen));
    const selection = selected(weave, isChosen);
    if (!hasEffect(selection)) continue;
    const { before, after, edits } = selection;
    files.push({ before: versionOf(weaver, before), after: versionOf(weaver, after), edits });
    turns.push(...own);
    summary.push([before, after].map((each) => each && [each.path, entryOf(each)]));
  }

  const [first] = turnsNamed(engine, catalog, [...needed.keys()]);
  if (first) {
    const { id, prompt } = first;
    throw new CheckpointError(
      "CONFLICT",
      `These changes build on what the turn ${prompt ? `"${clip(prompt, 60)}" (${id})` : id} did in ${nameSome([...(needed.get(id) ?? [])])}, which is not committed.`,
      `Nothing was committed. ${named.size > 0 ? "Commit that turn first, or with this one." : "Keep that turn's changes too."}`,
      { turns: [...needed.keys()] },
    );
  }
  if (files.length === 0)
    throw new CheckpointError(
      "NOTHING_TO_DO",
      named.size > 0
        ? `${named.size > 1 ? "Those turns have" : "That turn has"} no change left to commit: it changed no file, or was undone or committed, or is too old.`
        : "Nothing has been kept that is not committed.",
      advise`${{ kind: "review" }} shows the changes that wait to be kept.`,
    );
  const digest = hashOf(JSON.stringify([summary, rewritten]));
  plans.set(digest, new Map([...(plans.get(digest) ?? []), ...taken]));
  const described = turnsNamed(engine, catalog, turns).map((turn) => {
    const [last] = catalog.find({ turn: turn.id, limit: 1 });
    return { ...turn, isInPart: inPart.has(turn.id), reply: (last && replyOfTurn(engine, last)) ?? null };
  });
  return { files, turns: described, rewritten, digest };
}

/** The turns with changes to this file that still wait, or that a write may have taken back. */
function turnsLeftOut(weaver: Weaver, isChosen: Choice): string[] {
  const { steps, reviewed } = weaver.track;
  const write = steps.findLastIndex((step) => "author" in step && step.author.kind === "write");
  return [
    ...turnsIn(
      weaver.weave(),
      (line, mark) => !line.isGone && mark.state === "pending" && !isChosen(line, mark),
    ),
    ...(write < 0
      ? []
      : (reviewed?.marks ?? []).flatMap(({ turn, state }) => (state === "pending" ? turn : []))),
    ...steps
      .slice(0, write + 1)
      .flatMap((step) => ("author" in step && step.author.kind === "agent" ? step.author.turn : [])),
  ];
}

function namesIn(weave: Weave, isChosen: Choice): Set<string> {
  return new Set(
    PARTS.flatMap((part) =>
      weave[part].flatMap((line) =>
        marksOf(line).flatMap((mark) => (isChosen(line, mark) ? nameOf(line, mark) : [])),
      ),
    ),
  );
}

function versionOf(weaver: Weaver, file: WovenFile | null): CommittedVersion | null {
  if (!file) return null;
  const { path, kind, mode, content } = file;
  const bytes = Buffer.isBuffer(content) ? content : weaver.read(content);
  if (bytes) return { path, kind, mode, bytes };
  throw new CheckpointError(
    "CONTENT_REMOVED",
    `A version of ${path} that this commit needs is no longer in the history.`,
    "Nothing was committed. Commit that file with git.",
  );
}

/** Any commit settles what it is seen to hold. This one is known exactly, even if a hook has reworded its lines. */
export async function settleCommit(
  engine: Engine,
  { digest }: ParsedInputOf<"settleCommit">,
  activity: Activity,
): Promise<Review> {
  const plan = plans.get(digest);
  const pending = await amendWeaves(engine, "Committed", activity, ({ files }) =>
    files.flatMap((file) => {
      const { keys, agentsSteps } = file.weaver;
      const taken = plan?.get(keys[agentsSteps] ?? "");
      const isTaken: Choice = (line, mark) => taken?.has(nameOf(line, mark)) ?? false;
      return taken
        ? { file, amend: (weave: Weave) => mapParts(weave, (lines) => settled(lines, isTaken)) }
        : [];
    }),
  );
  return present(engine, pending, false, activity);
}
