// The search index: for each page of the history, a filter of the text that a search would first meet there. It only
// lets a search pass over pages, so one that is missing or out of date costs time and no hit.
import * as z from "zod";
import { mayHold } from "../../../history/text-filter";
import type { CatalogQueries } from "../../../store/catalog/queries";
import type { HistoryPage } from "../../../store/catalog/pages";
import { readDisposable, writeDisposable } from "../../../store/disk/whole-files";
import { parseStored } from "../../../store/encoding/stored-json";
import type { Store } from "../../../store/store";

const pageShape = z.object({
  /** Base64. Null if the page must always be searched. */
  filter: z.string().nullable(),
  /** The checkpoints whose copies of a log the page's own were taken to add to. */
  after: z.array(z.string()),
});
export type IndexedPage = z.infer<typeof pageShape>;

const indexShape = z.object({ contents: z.string(), pages: z.record(z.string(), pageShape) });

export class SearchIndex {
  private readonly contents: string;
  private readonly pages: Record<string, IndexedPage>;

  constructor(private readonly store: Store) {
    const bytes = store.exists ? readDisposable(store.fs, store.pathOf("searchIndex")) : undefined;
    const saved = bytes && parseStored(bytes, indexShape);
    this.contents = contentsOf(store);
    this.pages = saved?.contents === this.contents ? saved.pages : {};
  }

  /** `undefined` unless what is known of the page still holds. */
  find(catalog: CatalogQueries, { key }: HistoryPage): IndexedPage | undefined {
    const page = this.pages[key];
    return page?.after.some((id) => catalog.isDeleted(id)) ? undefined : page;
  }

  rulesOut(catalog: CatalogQueries, page: HistoryPage, texts: readonly string[]): boolean {
    const { filter } = this.find(catalog, page) ?? {};
    const bits = filter && Buffer.from(filter, "base64");
    return !!bits && !texts.some((text) => mayHold(bits, text));
  }

  /** Does nothing if the pages are the same, if the store is busy, or if anything has been forgotten meanwhile. */
  replace(pages: ReadonlyMap<string, IndexedPage>): void {
    const { store, contents } = this;
    const isSame = [...pages].every(([key, page]) => this.pages[key] === page);
    if (isSame && pages.size === Object.keys(this.pages).length) return;
    store.whenFree("save the search index", () => {
      store.refresh();
      const json = JSON.stringify({ contents, pages: Object.fromEntries(pages) });
      if (contentsOf(store) === contents)
        writeDisposable(store.fs, store.pathOf("searchIndex"), Buffer.from(json));
    });
  }
}

/** It changes when a checkpoint may read otherwise: something was forgotten, or removed to make room. */
function contentsOf({ history: { purgedAt, withheld } }: Store): string {
  return [purgedAt, withheld].join();
}
