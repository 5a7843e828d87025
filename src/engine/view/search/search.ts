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
import { Findings, Tally } from "./findings";
import { SearchIndex } from "./index-file";
import { VersionSearch } from "./versions";

/** Shorter than usual, because a save that runs meanwhile waits this long at each of its own pauses. */
const SLICE_MS = 5;

export interface OtherHistory {
  folder: string;
  use: <T>(work: (engine: Engine) => Promise<T>) => Promise<T | undefined>;
}

/** The `others` come after the folder's own history, with what that did not have. */
export async function search(
  engine: Engine,
  input: ParsedInputOf<"search">,
  { options }: Activity,
  others: readonly OtherHistory[],
): Promise<SearchResult> {
  const activity = new Activity(options, SLICE_MS);
  // Read before the private files are, so that it has judged every checkpoint that is searched.
  const newest = await newestIn(engine, activity);
  const upTo = Math.min(input.upTo ?? newest, newest);
  const { objects } = engine.store;
  const privateFiles = input.byAgent ? await PrivateFiles.open(engine, objects, activity) : undefined;
  const tally = new Tally(input, new TextSearch(input.text), activity);
  const own = new Findings(engine, tally, privateFiles);
  await searchHistory(own, upTo);
  for (const { folder, use } of others)
    if (!own.isFull)
      await use(async (other) =>
        searchHistory(new Findings(other, tally, undefined, folder), await newestIn(other, activity)),
      );
  const { hits, unsearched, leftOutIgnored } = tally;
  return { hits, isCut: own.isFull, unsearched, leftOutIgnored, upTo };
}

async function newestIn({ catalog }: Engine, activity: Activity): Promise<number> {
  return (await catalog.current(activity)).find({ limit: 1 })[0]?.number ?? 0;
}

async function searchHistory(findings: Findings, upTo: number): Promise<void> {
  const { engine, input, activity, tally } = findings;
  const { store } = engine;
  const versions = new VersionSearch(findings);
  const conversations = input.path ? undefined : new ConversationSearch(findings);

  // The index covers private files too, so the time of an answer would tell an agent something about them.
  const index = input.byAgent ? undefined : new SearchIndex(store);

  let beforeNumber = upTo + 1;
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
      tally.done++;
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
      tally.done += page.count;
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
}
