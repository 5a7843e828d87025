import type { Activity } from "../../model/activity";
import { isGraphThread } from "../../model/graph";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";

export async function graphRuns(
  engine: Engine,
  { limit }: ParsedInputOf<"graphRuns">,
  activity: Activity,
): Promise<OutputOf<"graphRuns">> {
  const catalog = await engine.catalog.current(activity);
  const present = presenter(engine, catalog);
  return engine.store.history.threads
    .flatMap(({ name, head }) => (isGraphThread(name) && head?.graph ? { head, ...head.graph } : []))
    .sort((a, b) => b.head.createdAt.localeCompare(a.head.createdAt))
    .slice(0, limit)
    .map(({ head, thread }) => {
      // The newest step may be that of a subgraph which finished while another was interrupted.
      const [outer] = catalog.graph.steps({ thread, namespace: "" }, 1);
      return {
        latest: present(catalog.byId(head.id) ?? head),
        isWaiting: outer !== undefined && catalog.graph.isWaiting(outer),
      };
    });
}
