// Searches the history from its newest checkpoint to its oldest, on every thread.
import { TextSearch } from "../../../history/text-search";
import { Activity } from "../../../model/activity";
import type { ParsedInputOf } from "../../../model/operations";
import type { SearchResult } from "../../../model/search";
import type { HistoryPage } from "../../../store/catalog/pages";
import type { CatalogEntry } from "../../../store/catalog/queries";
import type { Engine } from "../../engine";
import { PrivateFiles } from "../../lookup/private-files";
import { ConversationSearch } from "./conversations";
import { Findings } from "./findings";
import { SearchIndex } from "./index-file";
import { VersionSearch } from "./versions";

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

  // The index covers private files too, so the time of an answer would tell an agent something about them.
  const index = input.byAgent ? undefined : new SearchIndex(store);

  let beforeNumber = Math.min(upTo, newest?.number ?? 0) + 1;
  async function searchPage({ first }: HistoryPage): Promise<void> {
    const entries = (await findings.catalog()).find({ afterNumber: first - 1, beforeNumber });
    const { seq } = store.history.position;
    for (const entry of entries) {
      if (activity.isDue()) await findings.pause();
      // Some of the page may have been deleted since it was read.
      if (store.history.position.seq !== seq && (await findings.catalog()).isDeleted(entry.id)) continue;
      await conversations?.search(entry);
      await versions.search(entry);
      if (findings.isFull) return;
      beforeNumber = entry.number;
      findings.done++;
    }
  }

  const pages = (await findings.catalog()).pages();
  const { removals } = store.history;
  /** The oldest checkpoint of the pages that were just passed over. */
  let passed: CatalogEntry | undefined;
  for (const page of pages) {
    if (findings.isFull) break;
    if (activity.isDue()) await findings.pause();
    const catalog = await findings.catalog();
    // A page's filter leaves out the versions that the next newer checkpoint has, so that one must have been searched.
    const mayPass = page.next === beforeNumber && page.next <= upTo && store.history.removals === removals;
    if (mayPass && !conversations?.hasHitAmong(page) && index?.rulesOut(catalog, page, findings.text.forms)) {
      [passed, beforeNumber] = [catalog.byNumber(page.first), page.first];
      findings.done += page.count;
      continue;
    }
    // After a clean-up it goes on with the checkpoints that are left.
    await store.rereading(async () => {
      if (passed && store.history.removals === removals) await versions.passOver(passed);
      await searchPage(page);
    });
    passed = undefined;
  }
  await conversations?.listUnplaced();

  const { hits, isFull: isCut, unsearched } = findings;
  return { hits, isCut, unsearched, leftOutIgnored: versions.leftOutIgnored, upTo };
}
