// A restore to before a turn. The session state then holds a new conversation that goes on from there, so an undo takes
// that back too. The agent's own copy of the conversation is made by the caller: see src/agents/rewind.
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { turnsOfActor, type TurnRef } from "../../model/agents";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Outcome, Warning } from "../../model/results";
import type { RewindPart, RewindPoint } from "../../model/rewind";
import { emptyAgent, type ThreadState } from "../../model/session-state";
import { isContent, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import { saysAnything } from "../../transcripts/log-format";
import { withActiveAgent } from "../../workflow/apply-context";
import type { Engine } from "../engine";
import { changesIn } from "../lookup/own-changes";
import { nameInLabel } from "../lookup/present";
import { findTurnLog } from "../lookup/turn-log";
import { beforeTurn, resolveTurn } from "../lookup/turn-record";
import { promptOfTurn } from "../view/turns";
import { writeFolder } from "../write/write-folder";
import { restoring } from "./restore";

export async function rewindPoint(
  engine: Engine,
  { ref }: ParsedInputOf<"rewindPoint">,
  activity: Activity,
): Promise<RewindPoint> {
  const catalog = await engine.catalog.current(activity);
  const { turn, named } = resolveTurn(engine, catalog, ref);
  const { number: from } = catalog.turns.firstOf(turn.id) ?? named;
  const prompt = promptOfTurn(engine, catalog, named);
  const others = catalog.conversations
    .prompts({ name: turn.agent, session: turn.session }, from + 1, Number.MAX_SAFE_INTEGER)
    .filter((place) => place.turn !== null && place.turn !== turn.id);
  const log = named.arrival?.sentAs
    ? "arrived"
    : await logBefore(engine, catalog, { turn, prompt }, activity);
  return {
    turn: { id: turn.id, agent: turn.agent, session: turn.session },
    prompt,
    laterTurns: others.length,
    log,
  };
}

async function logBefore(
  engine: Engine,
  catalog: CatalogQueries,
  sought: Pick<RewindPoint, "turn" | "prompt">,
  activity: Activity,
): Promise<RewindPoint["log"]> {
  const found = await findTurnLog(engine, catalog, { ...sought, purpose: "rewind" }, activity);
  if (typeof found === "string") return found;
  const { holder, format, log, prompt } = found;
  const size = format.startOfTurn?.(log, prompt) ?? prompt.start;
  return holder && saysAnything(log.subarray(0, size), format) ? { checkpoint: holder, size } : "first";
}

export async function rewind(
  engine: Engine,
  { ref, only, session, ignored, git, ...options }: ParsedInputOf<"rewind">,
  activity: Activity,
): Promise<Outcome> {
  if (only === "conversation" && (ignored || git))
    throw new CheckpointError(
      "INVALID_INPUT",
      "Ignored files and git cannot go back when only the conversation does.",
      "Leave out one or the other.",
    );
  const catalog = await engine.catalog.current(activity);
  const { turn, named } = resolveTurn(engine, catalog, ref);
  const source = requireBefore(catalog, turn, only);
  const { createdAt: at } = catalog.turns.firstOf(turn.id) ?? named;
  const parts = { files: "files", conversation: "context" } as const;
  const describe = restoring(
    engine,
    source,
    { only: only && parts[only], paths: [], ignored, git, byAgent: false },
    activity,
  );
  return writeFolder(engine, "rewind", options, activity, async () => {
    const request = await describe();
    return {
      ...request,
      subject: `${nameInLabel(engine, source)}${only ? ` (${only} only)` : ""}`,
      target(current, trees, objects) {
        const restored = request.target(current, trees, objects);
        const warnings =
          only === "conversation"
            ? []
            : othersWork(engine, catalog, { turn, source, trees, now: current.tree.hash });
        const target = { ...restored, warnings: [...warnings, ...(restored.warnings ?? [])] };
        if (only === "files") return target;
        const then = readState(objects.reader, source.state);
        return {
          ...target,
          state: withRewound(only ? current.state : target.state, then, { ...turn, at }, session),
        };
      },
    };
  });
}

/** An earlier checkpoint with other files would also take back work that the conversation remembers. */
function requireBefore(catalog: CatalogQueries, turn: TurnRef, only: RewindPart | undefined): CatalogEntry {
  const before = beforeTurn(catalog, turn);
  const first = catalog.turns.firstOf(turn.id);
  // A removed one may stand for a run of others, so its parent says nothing.
  const parent = first?.parent && !first.deleted ? catalog.byId(first.parent) : undefined;
  const atPrompt = first?.turn?.role === "start" ? first : parent;
  if (before && (only === "conversation" || before.tree === atPrompt?.tree)) return before;
  throw new CheckpointError(
    "UNKNOWN_REF",
    "No checkpoint is left of the files as they were before that turn.",
    advise`Choose a later turn, or another checkpoint from ${{ kind: "listCheckpoints" }}.`,
  );
}

/** A rewind is asked for by its turn, so it is easy to miss that it takes back everyone's later work. */
function othersWork(
  { store }: Engine,
  catalog: CatalogQueries,
  { turn, source, trees, now }: { turn: TurnRef; source: CatalogEntry; trees: Trees; now: Hash },
): Warning[] {
  const { head } = store.history;
  const differing = (from: Hash | null | undefined): string[] =>
    (unlessDamaged(() => diffTrees(trees, from ?? undefined, now))?.edits ?? [])
      .filter(({ before, after }) => isContent(before) || isContent(after))
      .map(({ path }) => path);
  const saved = catalog
    .find({ lineage: catalog.lineageOf(head?.id), afterNumber: source.number })
    .filter(({ type }) => type !== "restore")
    .flatMap((entry) => unlessDamaged(() => changesIn(store, entry)) ?? [])
    .filter(({ actor }) => !turnsOfActor(actor).some(({ session }) => session === turn.session));
  const others = new Set([...saved.map(({ path }) => path), ...differing(head?.tree)]);
  const paths = differing(source.tree).filter((path) => others.has(path));
  const message = `Later changes that this conversation did not make go back too: ${nameSome(paths, 10)}.`;
  return paths.length > 0 ? [{ code: "OTHERS_WORK", message }] : [];
}

/** Without a `session`, the context waits for the agent's next new conversation. */
function withRewound(
  state: ThreadState,
  then: ThreadState,
  turn: TurnRef & { at: string },
  session: string | null,
): ThreadState {
  const old = then.agents.find((agent) => agent.name === turn.agent && agent.session === turn.session);
  const { message: _message, ...kept } = old ?? emptyAgent();
  const rewoundTo = { turn: turn.id, session: turn.session, at: turn.at };
  return withActiveAgent(state, { ...kept, name: turn.agent, session, prompt: null, rewoundTo });
}
