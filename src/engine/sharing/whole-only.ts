// Damage in the store keeps back only the checkpoints that it touches. It is looked for once sending has met some.
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import type { DamagedCheckpoint, Extras, Outgoing } from "../../model/sharing";
import { clip } from "../../model/wording";
import type { Engine } from "../engine";
import { ContentCheck } from "../lookup/content-check";
import { ActiveSessions } from "./active-sessions";
import { Packer } from "./packer";
import { withAncestry, type Chosen } from "./selection";

export class WholeOnly {
  readonly damaged: DamagedCheckpoint[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly extras: Extras,
    private readonly sessions: ActiveSessions,
    private readonly activity: Activity,
  ) {}

  /** Calls `send`, and if that meets damage, calls it again with those that are whole, which may be none. */
  async send<T>(chosen: Chosen[], send: (whole: Chosen[]) => Promise<T>): Promise<T> {
    try {
      return await send(await this.withoutDamaged(chosen));
    } catch (error) {
      if (!hasCode(error, "STORE_DAMAGED") || !(await this.findsDamage(chosen))) throw error;
      return send(await this.withoutDamaged(chosen));
    }
  }

  /** The child of a damaged checkpoint names its earlier ancestors, as that of a pruned one does. */
  private async withoutDamaged(chosen: Chosen[]): Promise<Chosen[]> {
    if (this.damaged.length === 0) return chosen;
    const catalog = await this.engine.catalog.current(this.activity);
    return withAncestry(catalog, chosen, new Set(this.damaged.map(({ id }) => id)));
  }

  /** Only what would leave counts, so damage to a private file keeps nothing back. */
  private async findsDamage(chosen: Chosen[]): Promise<boolean> {
    const { engine, activity, damaged } = this;
    const { store } = engine;
    const [before, { droppedPacks }] = [damaged.length, store.history];
    const packer = new Packer(engine, this.extras, this.sessions, activity, { provesContents: true });
    const check = new ContentCheck(store, activity);
    for (const record of chosen) {
      try {
        await packer.pack(record);
      } catch (error) {
        // What a clean-up has moved meanwhile is no damage, and `store.rereading` starts again for it.
        store.refresh();
        if (!hasCode(error, "STORE_DAMAGED") || store.history.droppedPacks !== droppedPacks) throw error;
        const [lost = "some of its data"] = await check.damageIn(record);
        damaged.push({ id: record.id, label: record.label, lost: clip(lost, 200) });
      }
    }
    return damaged.length > before;
  }
}

export function summarize(
  engine: Engine,
  chosen: Chosen[],
  extras: Extras,
  activity: Activity,
): Promise<Outgoing> {
  const sessions = new ActiveSessions(engine, chosen, activity);
  return new WholeOnly(engine, extras, sessions, activity).send(chosen, async (whole) => {
    const packer = new Packer(engine, extras, sessions, activity);
    for (const record of whole) await packer.pack(record);
    return packer.summary;
  });
}
