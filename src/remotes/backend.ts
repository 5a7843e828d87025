// What lies behind a `Remote`. Checking arguments, closing and hiding the password are done once, in front of it.
import type { Remote, RemoteAccess } from "./remote";

export const CHECKPOINT_ID = /^chk_[\da-f]{32}$/;
export const REVISION = /^[\da-f]{16}$/;

/** Its arguments are well formed and have no repeats. */
export interface Backend extends Omit<Remote, "close" | "presence">, Partial<Pick<Remote, "presence">> {
  /** Connects, and refuses a newer format. It writes nothing. */
  open(): Promise<void>;
}

export interface BackendOptions extends Pick<RemoteAccess, "salvage"> {
  password: string | undefined;
  timeoutMs: number;
  /** Aborted on closing, when a backend lets go of everything and starts nothing more. */
  closing: AbortSignal;
}
