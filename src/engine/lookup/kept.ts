// Which checkpoints are still needed. A deletion by hand and every clean-up ask here.
import type { CatalogQueries } from "../../store/catalog/queries";
import type { Ledger } from "../../store/journal/ledger";
import { pendingGates } from "../../workflow/gates";
import { turnsOpenAt } from "./turns";
import { latestSteps } from "./needed-steps";
import { lastPassing } from "./refs";
import { ancestryOf, restingPoint } from "./ancestry";

export type Need =
  | { kind: "pin" | "write" }
  /** A later merge with this thread may start from it. */
  | { kind: "fork" | "merge"; thread: string };

/** What nothing may remove, and why. */
export function stillNeeded(ledger: Ledger, catalog: CatalogQueries): Map<string, Need> {
  const needs = new Map<string, Need>();
  const add = (ids: (string | undefined)[], need: Need): void => {
    for (const id of ids) if (id !== undefined) needs.set(id, need);
  };
  for (const { name: thread, head } of ledger.threads) {
    if (!head) continue;
    // Any merge base is one of these, even when the thread that was forked there has been deleted.
    const tips = [...ancestryOf(catalog, head).values()].filter((tip) => tip.thread !== thread);
    add([...tips.map(({ id }) => id), ...(head.merges ?? [])], {
      kind: "merge",
      thread,
    });
  }
  for (const { name: thread, origin } of ledger.threads) add([origin], { kind: "fork", thread });
  const { intent, lease } = ledger;
  add([intent?.safety, intent?.source, lease?.safety.id], { kind: "write" });
  add(
    catalog.find({ pinned: true }).map(({ id }) => id),
    { kind: "pin" },
  );
  return needs;
}

/** The ids that no limit removes, besides `user` checkpoints: what is needed, and what only the user may give up. */
export function alwaysKept(ledger: Ledger, catalog: CatalogQueries): Set<string> {
  const ids = [
    ...stillNeeded(ledger, catalog).keys(),
    ...latestSteps(catalog.graph.steps()),
    ...turnsOpenAt(ledger).map(({ id }) => catalog.find({ turn: id }).at(-1)?.id),
  ];
  for (const { head, gates } of ledger.threads) {
    ids.push(...pendingGates(gates).flatMap(({ checkpoint, since }) => [checkpoint, since]));
    if (!head) continue;
    const lineage = catalog.lineageOf(head.id);
    const passing = lastPassing(catalog, lineage);
    const failing =
      passing && catalog.find({ lineage, checkResult: "failed", afterNumber: passing.number }).at(-1);
    ids.push(head.id, restingPoint(catalog, head).id, passing?.id, failing?.id);
  }
  return new Set(ids.filter((id) => id !== undefined));
}
