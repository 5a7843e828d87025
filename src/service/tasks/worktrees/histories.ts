// Reads the histories of the repository's other worktrees, removed ones too, for a search and for what it finds.
import type { Engine } from "../../../engine/engine";
import { search, type OtherHistory } from "../../../engine/view/search/search";
import type { Activity } from "../../../model/activity";
import { CheckpointError, hasCode } from "../../../model/errors";
import type { ParsedInputOf } from "../../../model/operations";
import type { SearchResult } from "../../../model/search";
import type { StoreLocation } from "../../stores/find-store";
import type { Place } from "../../stores/relink";
import { worktreesOf } from "../../stores/worktrees";

export interface Stores {
  place: Place;
  newEngine: (store: StoreLocation) => Engine;
}

type Handle<Input, Output> = (engine: Engine, input: Input, activity: Activity) => Promise<Output> | Output;

/** One that cannot be opened is no reason to stop: it gets a notice, and its answer is `undefined`. */
export function otherHistories({ place, newEngine }: Stores, activity: Activity): OtherHistory[] {
  return worktreesOf(place).flatMap(({ folder, store: path }): OtherHistory[] => {
    if (path === undefined || folder === place.folder) return [];
    async function use<T>(work: (engine: Engine) => Promise<T>): Promise<T | undefined> {
      const engine = newEngine({ path: path as string, exists: true });
      try {
        return await engine.run(() => work(engine), activity);
      } catch (error) {
        if (!hasCode(error, "STORE_DAMAGED", "STORE_TOO_NEW", "STORE_MISSING")) throw error;
        place.onNotice(`Going on without the history of the worktree ${folder}: ${error.message}`);
        return undefined;
      } finally {
        engine.close();
      }
    }
    return [{ folder, use }];
  });
}

/** What is private is judged by each folder's own rules, so an agent searches only the folder that it works in. */
export function searchWorktrees(
  engine: Engine,
  input: ParsedInputOf<"search">,
  activity: Activity,
  stores: Stores,
): Promise<SearchResult> {
  return search(engine, input, activity, input.byAgent ? [] : otherHistories(stores, activity));
}

/** With `reads`, an id that only another worktree has is read there. Without, the error says where it is. */
export function knowingOtherIds<Input, Output>(
  handle: Handle<Input, Output>,
  refOf: (input: Input) => string | undefined,
  { reads }: { reads: boolean },
): (engine: Engine, input: Input, activity: Activity, stores: Stores) => Promise<Output> {
  return async (engine, input, activity, stores) => {
    try {
      return await handle(engine, input, activity);
    } catch (error) {
      const idPrefix = /^chk_[0-9a-f]{4,}$/.exec(refOf(input) ?? "")?.[0];
      if (!idPrefix || !hasCode(error, "UNKNOWN_REF")) throw error;
      for (const { folder, use } of otherHistories(stores, activity)) {
        const answer = await use(async (other) => {
          if ((await other.catalog.current(activity)).find({ idPrefix, limit: 1 }).length === 0)
            return undefined;
          if (reads) return { output: await handle(other, input, activity) };
          const hint = "Restore it in that worktree, or pick the worktree's work.";
          throw new CheckpointError(
            "UNKNOWN_REF",
            `${idPrefix} is a checkpoint of the worktree ${folder}.`,
            hint,
          );
        });
        if (answer) return answer.output;
      }
      throw error;
    }
  };
}
