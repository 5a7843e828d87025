import type { CatalogQueries } from "../../store/catalog/queries";
import type { Ledger } from "../../store/journal/ledger";
import { pendingGates } from "../../workflow/gates";
import { turnsOpenAt } from "../agents/turns";
import { latestSteps } from "../graph/needed-steps";
import { lastPassing } from "../refs";
import { ancestryOf, branchPoints, restingPoint } from "../threads/ancestry";

/** The ids that no limit removes, besides `user` checkpoints. */
export function alwaysKept(ledger: Ledger, catalog: CatalogQueries): Set<string> {
  const { intent, lease } = ledger;
  const ids = [
    ...branchPoints(ledger),
    ...latestSteps(catalog.graph.steps()),
    ...catalog.find({ pinned: true }).map(({ id }) => id),
    ...turnsOpenAt(ledger).map(({ id }) => catalog.find({ turn: id }).at(-1)?.id),
    ...[intent?.safety, intent?.source, lease?.safety.id],
  ];
  for (const { head, gates } of ledger.threads) {
    ids.push(...pendingGates(gates).flatMap(({ checkpoint, since }) => [checkpoint, since]));
    if (!head) continue;
    // Any merge base is one of these, even when the thread that was forked there has been deleted.
    for (const number of ancestryOf(catalog, head).values()) ids.push(catalog.byNumber(number)?.id);
    const lineage = catalog.lineageOf(head.id);
    const passing = lastPassing(catalog, lineage);
    const failing =
      passing && catalog.find({ lineage, checkResult: "failed", afterNumber: passing.number }).at(-1);
    ids.push(head.id, restingPoint(catalog, head).id, passing?.id, failing?.id);
  }
  return new Set(ids.filter((id) => id !== undefined));
}
