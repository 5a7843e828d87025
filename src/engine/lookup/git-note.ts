// What the last look at git found, and the stamps of git's files then. With it a save starts no process, even in a new
// one, until one of those files changes. If it is lost, the next save asks git again.
import * as z from "zod";
import type { Warning } from "../../model/results";
import { readDisposable, writeDisposable } from "../../store/disk/whole-files";
import { hashShape } from "../../store/encoding/references";
import { parseStored } from "../../store/encoding/stored-json";
import type { Store } from "../../store/store";

const stampShape = z.object({ size: z.number(), mtimeMs: z.number(), ctimeMs: z.number(), ino: z.number() });

const noteShape = z.object({
  /** Which repository it is, and the budget. */
  key: z.string(),
  /** Null if a file was too new to be known by its stamp. */
  stamps: z.array(z.tuple([z.string(), stampShape.nullable()])).nullable(),
  found: z
    .object({
      state: hashShape,
      /** A digest of all that git said, which tells a refreshed index from a change. */
      answer: z.string(),
      misfits: z.object({ depth: z.number(), bases: z.array(z.string()) }),
    })
    .optional(),
  /** After a failure: when to ask again although nothing has changed, in epoch milliseconds. */
  retryAt: z.number().optional(),
  /** What is not protected, and why. */
  problem: z.string().optional(),
});
export type GitNote = z.infer<typeof noteShape>;

export function readGitNote(store: Store): GitNote | undefined {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("gitNote")) : undefined;
  return bytes && parseStored(bytes, noteShape);
}

/** The caller holds the lock. */
export function writeGitNote(store: Store, note: GitNote): void {
  store.attempt("note git's state", () =>
    writeDisposable(store.fs, store.pathOf("gitNote"), Buffer.from(JSON.stringify(note))),
  );
}

export function gitWarnings(store: Store): Warning[] {
  const problem = store.history.head?.gitState === null ? undefined : readGitNote(store)?.problem;
  return problem === undefined ? [] : [{ code: "GIT_UNPROTECTED", message: problem }];
}
