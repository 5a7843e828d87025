import type { Activity } from "../model/activity";
import type { ParsedInputOf } from "../model/operations";
import type { SaveResult } from "../model/results";
import type { ThreadState } from "../model/session-state";
import { threadOf } from "../store/journal/ledger";
import { StoredTrees } from "../store/stored-trees";
import { applyContext, canonicalPhase } from "../workflow/apply-context";
import { suggestionsAmong } from "./coverage";
import { draftCheckpoint, type Naming } from "./draft";
import type { Engine } from "./engine";
import { holdEvents, stillHeld } from "./held-back";
import { presenter } from "./present";
import { trackingFailure } from "./save-failure";
import { askForUnsaved, currentState, takeSnapshot } from "./snapshot";

/** What to save, decided under the lock from the state as it is then. */
interface SaveRequest extends Naming {
  state: ThreadState;
  when: "always" | "changed" | "never";
}

export function save(engine: Engine, input: ParsedInputOf<"save">, activity: Activity): Promise<SaveResult> {
  const { type, label, group, context = {} } = input;
  return saveSession(engine, activity, (state) => ({
    type,
    label,
    group,
    state: applyContext(state, context, new Date().toISOString()),
    when: type === "user" ? "always" : "changed",
  }));
}

export function setPhase(
  engine: Engine,
  input: ParsedInputOf<"setPhase">,
  activity: Activity,
): Promise<SaveResult> {
  const phase = canonicalPhase(input.phase);
  return saveSession(engine, activity, (state) => {
    const old = state.workflow.phase;
    return {
      type: "phase",
      label: old === null ? `Start of ${phase}` : `${old} → ${phase}`,
      state: { ...state, workflow: { ...state.workflow, phase } },
      when: old === phase ? "never" : "always",
    };
  });
}

function saveSession(
  engine: Engine,
  activity: Activity,
  decide: (state: ThreadState) => SaveRequest,
): Promise<SaveResult> {
  const { store } = engine;
  return trackingFailure(engine, () =>
    engine.inTurn(activity, async () => {
      const unsaved = await askForUnsaved(engine);
      return store.transact(activity, async (transaction) => {
        const { objects } = transaction;
        const request = decide(currentState(engine));
        const { head } = threadOf(store.ledger);
        // A half-restored folder is no state to remember, unless someone asks for it.
        const isPaused = request.when === "changed" && store.ledger.intent !== null;
        if (head && (isPaused || request.when === "never")) {
          return {
            checkpoint: presenter(engine)(head),
            created: false,
            skipped: [],
            suggestions: [],
            ...(isPaused ? { paused: true } : { samePhase: true }),
          };
        }

        const trees = new StoredTrees(objects.twice);
        const snapshot = await takeSnapshot(engine, unsaved, { trees, contents: objects, activity });
        const draft = draftCheckpoint(engine, objects, trees, { ...snapshot, state: request.state });
        const events = holdEvents(engine, objects, stillHeld(engine, snapshot.skipped));
        const record = head && !draft.isNews && request.when !== "always" ? head : draft.finish(request);
        if (record !== head) events.push({ kind: "checkpoint", checkpoint: record });
        const result: SaveResult = {
          checkpoint: presenter(engine)(record),
          created: record !== head,
          skipped: snapshot.skipped,
          suggestions: [],
        };

        activity.throwIfCancelled();
        // A thorough pass may have stored damaged objects again, which is worth a commit of its own.
        if (events.length > 0 || snapshot.wasThorough) transaction.commit(events);
        else store.journal.sync();
        if (snapshot.wasThorough && store.ledger.recentTree === snapshot.tree.hash) store.clearSuspicion();
        store.attempt("look for ignored configuration", () => {
          result.suggestions = suggestionsAmong(engine, snapshot.skipped);
        });
        return result;
      });
    }),
  );
}
