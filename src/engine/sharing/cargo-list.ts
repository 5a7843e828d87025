// Lists the objects that records of a trusted store need, each object once. `ObjectCheck` does that for a sender's.
import type { Activity } from "../../model/activity";
import { damaged } from "../../model/errors";
import type { Hash } from "../../model/tree";
import type { Reference } from "../../store/encoding/references";
import type { ObjectReader } from "../../store/objects/object-reader";
import { OBJECT_KINDS, walk, type Damage, type Verdict } from "../../store/objects/walk";
import type { Cargo } from "./admit";

export class CargoList {
  /** The trees and states whose every part has been listed. */
  private readonly whole = new Map<string, Damage[]>();
  private readonly listed = new Set<string>();
  /** The version that was last met at each path. The next is stored as a delta on it. */
  private readonly latest = new Map<string, Hash>();

  constructor(
    private readonly source: ObjectReader,
    private readonly activity: Activity,
  ) {}

  /** Throws if the source cannot say what they need. */
  async cargoOf(references: Reference[]): Promise<Cargo[]> {
    const cargo: Cargo[] = [];
    const [lost] = await this.walk(this.source, references, cargo);
    if (lost)
      throw damaged(`the object ${lost.hash.slice(0, 12)} is missing or corrupt`, { hash: lost.hash });
    return cargo;
  }

  /** Leaves a tree that the destination holds out of later cargo, so that its files need not be read. */
  async leaveOut(destination: ObjectReader, tree: Hash): Promise<void> {
    await this.walk(destination, [{ kind: "tree", hash: tree }], []);
  }

  private walk(objects: ObjectReader, references: Reference[], cargo: Cargo[]): Promise<Damage[]> {
    const { whole, listed, latest, activity } = this;
    const visit = ({ kind, hash, size, name = "" }: Reference, directory: string): Verdict => {
      const { copies, mayBeWithheld, hasChildren } = OBJECT_KINDS[kind];
      const place = `${kind} ${directory}/${name}`;
      const base = latest.get(place);
      latest.set(place, hash);
      if (!hasChildren && listed.has(`${kind} ${hash}`)) return "skip";
      cargo.push({ hash, size, base, isMetadata: copies === 2 || undefined, isOptional: mayBeWithheld });
      if (mayBeWithheld && objects.isWithheld(hash)) return "skip";
      listed.add(`${kind} ${hash}`);
      return "follow";
    };
    return walk(objects, references, {
      seen: { get: (key) => whole.get(key), set: (key, damage) => damage.length === 0 && whole.set(key, []) },
      visit,
      async pauseIfDue() {
        if (activity.isDue()) await activity.pause({ stage: "reading", done: listed.size });
      },
    });
  }
}
