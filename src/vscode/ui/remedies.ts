// The engine's hints name terminal commands. These are the editor's equivalents.
import type { ErrorCode } from "../../model/errors";
import type { Protection } from "../folders/protection";
import { offer } from "./run-command";

/** By title, in the order shown. */
export type Buttons = Record<string, () => unknown>;

const REMEDIES: Partial<Record<ErrorCode, Record<string, string>>> = {
  STORE_DAMAGED: { "Repair History": "repair" },
  STORE_MISSING: { "Start a New History": "startNewHistory" },
  PATH_SKIPPED: { "Show Unprotected Files": "coverage.focus" },
  REMOTE_DENIED: { "Set Password…": "setRemotePassword" },
  REMOTE_DAMAGED: { Push: "push" },
  REMOTE_LOST: { "Push…": "push", "Manage Remotes…": "manageRemotes" },
  REMOTE_UNRELATED: { "Manage Remotes…": "manageRemotes" },
  UNKNOWN_REF: { "Show History": "history.focus" },
};

export function remediesForState({ state, code }: Protection, folder: string): Buttons {
  // A repair mends only some of what keeps a store from opening.
  const isShut = state === "unavailable" && code === "STORE_DAMAGED";
  return { ...remediesFor(code, folder), ...(isShut && remediesFor("STORE_MISSING", folder)) };
}

/** Without a folder, the command asks for one. */
export function remediesFor(code: ErrorCode | undefined, folder?: string): Buttons {
  return Object.fromEntries(
    Object.entries((code && REMEDIES[code]) ?? {}).map(([title, command]) => [
      title,
      offer(command, { folder }),
    ]),
  );
}
