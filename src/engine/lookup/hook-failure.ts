// A hook must not disturb its agent, so its failure is shown here instead, until a hook saves again.
import { titleOfAgent } from "../../model/agents";
import { unlinkIfPresent } from "../../model/file-system";
import type { ParsedInputOf } from "../../model/operations";
import type { Warning } from "../../model/results";
import { clip } from "../../model/wording";
import { createDisposable, readDisposable, writeDisposable } from "../../store/disk/whole-files";
import type { Engine } from "../engine";

export function noteHookFailure(
  { fs, store }: Engine,
  { agent, message }: ParsedInputOf<"noteHookFailure">,
): { isNoted: boolean } {
  if (!store.exists) return { isNoted: false };
  const path = store.pathOf("hookFailure");
  const bytes = Buffer.from(`A ${titleOfAgent(agent)} hook failed: ${clip(message, 500)}`);
  // A hook cannot wait for the lock. While another process has it, the note of an earlier failure stays.
  store.attempt("note that the hook failed", () => {
    if (!createDisposable(fs, path, bytes))
      store.amendNotes("note why the hook failed", () => writeDisposable(fs, path, bytes));
  });
  // A full disk may leave an empty file, which is note enough.
  return { isNoted: fs.lstat(path) !== undefined };
}

export function clearHookFailure({ fs, store }: Engine): void {
  store.attempt("clear the note of a failed hook", () => unlinkIfPresent(fs, store.pathOf("hookFailure")));
}

export function dismissHookFailure(engine: Engine): { wasNoted: boolean } {
  const wasNoted = hookFailureWarnings(engine).length > 0;
  if (wasNoted) unlinkIfPresent(engine.fs, engine.store.pathOf("hookFailure"));
  return { wasNoted };
}

export function hasHookFailed({ fs, store }: Engine): boolean {
  return store.exists && fs.lstat(store.pathOf("hookFailure")) !== undefined;
}

export function hookFailureWarnings(engine: Engine): Warning[] {
  if (!hasHookFailed(engine)) return [];
  const what =
    readDisposable(engine.fs, engine.store.pathOf("hookFailure"))?.toString() ??
    "An agent's hook failed, and so did noting why.";
  return [{ code: "HOOK_FAILED", message: `${what} That turn may have no checkpoint of its own.` }];
}
