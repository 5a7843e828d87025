// A session state holds the latest words of every recent agent session. Only those of the sessions that took part in
// what is sent may leave.
import type { Activity } from "../../model/activity";
import { unlessDamaged } from "../../store/objects/object-reader";
import { activeSessionOf } from "../../store/objects/state-objects";
import type { Engine } from "../engine";
import type { Chosen } from "./selection";

/** The agent sessions that are the active one at any of the checkpoints. Null is a context that has no session. */
export class ActiveSessions {
  private readonly found = new Set<string | null | undefined>();
  private unread: number;

  /** `chosen` is all of an export or of a remote's threads, oldest first, so that batches make no difference. */
  constructor(
    private readonly engine: Engine,
    private readonly chosen: readonly Chosen[],
    private readonly activity: Activity,
  ) {
    this.unread = chosen.length;
  }

  /** It reads back only as far as it must, since most pushes send a few new checkpoints of a long history. */
  async has(session: string | null): Promise<boolean> {
    const { engine, chosen, activity, found } = this;
    while (!found.has(session) && this.unread > 0) {
      if (activity.isDue()) await activity.pause({ stage: "measuring", done: chosen.length - this.unread });
      const state = chosen[--this.unread]?.state;
      if (state) found.add(unlessDamaged(() => activeSessionOf(engine.store.objects, state)));
    }
    return found.has(session);
  }
}
