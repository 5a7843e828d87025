// Searches the history from its newest checkpoint to its oldest, on every thread. There is no index.
import { TextSearch } from "../../../history/text-search";
import { Activity } from "../../../model/activity";
import type { ParsedInputOf } from "../../../model/operations";
import type { SearchResult } from "../../../model/search";
import type { Engine } from "../../engine";
import { PrivateFiles } from "../../lookup/private-files";
import { ConversationSearch } from "./conversations";
import { Findings } from "./findings";
import { VersionSearch } from "./versions";

const PAGE = 100;
/** Shorter than usual, because a save that runs meanwhile waits this long at each of its own pauses. */
const SLICE_MS = 5;

export async function search(
  engine: Engine,
  input: ParsedInputOf<"search">,
  { options }: Activity,
): Promise<SearchResult> {
  const { store } = engine;
  const activity = new Activity(options, SLICE_MS);
  // Read before the private files are, so that it has judged every checkpoint that is searched.
  const [newest] = (await engine.catalog.current(activity)).find({ limit: 1 });
  const upTo = input.upTo ?? newest?.number ?? 0;
  const privateFiles = input.byAgent ? await PrivateFiles.open(engine, store.objects, activity) : undefined;
  const findings = new Findings(engine, input, new TextSearch(input.text), activity, privateFiles);
  const versions = new VersionSearch(findings);
  const conversations = input.path ? undefined : new ConversationSearch(findings);

  let beforeNumber = Math.min(upTo, newest?.number ?? 0) + 1;
  async function searchPage(): Promise<boolean> {
    const entries = (await findings.catalog()).find({ beforeNumber, limit: PAGE });
    const { seq } = store.history.position;
    for (const entry of entries) {
      if (activity.isDue()) await findings.pause();
      // Some of the page may have been deleted since it was read.
      if (store.history.position.seq !== seq && (await findings.catalog()).isDeleted(entry.id)) continue;
      await conversations?.search(entry);
      await versions.search(entry);
      if (findings.isFull) return false;
      beforeNumber = entry.number;
      findings.done++;
    }
    return entries.length === PAGE;
  }
  // After a clean-up it goes on with the checkpoints that are left.
  while (await store.rereading(searchPage));
  await conversations?.listUnplaced();

  const { hits, isFull: isCut, unsearched } = findings;
  return { hits, isCut, unsearched, leftOutIgnored: versions.leftOutIgnored, upTo };
}
