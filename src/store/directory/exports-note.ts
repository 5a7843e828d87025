// Where bundles have been written, so that `forget` can name them.
import * as z from "zod";
import type { Activity } from "../../model/activity";
import type { Store } from "../store";
import { parseStored, timeShape } from "../encoding/stored-json";
import { readDisposable, writeDisposable } from "../disk/whole-files";

const MAX_EXPORTS = 200;

const exportsShape = z.array(z.object({ file: z.string(), at: timeShape }));

/** The latest last. */
export function readExports(store: Store): z.output<typeof exportsShape> {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("exports")) : undefined;
  return (bytes && parseStored(bytes, exportsShape)) ?? [];
}

export function noteExport(store: Store, file: string, activity: Activity): Promise<void> {
  return store.withLock(activity, () => {
    const all = [
      ...readExports(store).filter((each) => each.file !== file),
      { file, at: new Date().toISOString() },
    ];
    writeDisposable(store.fs, store.pathOf("exports"), Buffer.from(JSON.stringify(all.slice(-MAX_EXPORTS))));
  });
}
