// Notices that a settings file with hooks has changed or gone. No checkpoint need follow from that.
import { unwatchFile, watchFile } from "node:fs";

const POLL_MS = 1000;

/** Gives the function that stops it. It polls, because a watch ends when its directory is deleted. */
export function watchHookFile(path: string, onChange: () => void): () => void {
  const listener = (): void => onChange();
  watchFile(path, { interval: POLL_MS, persistent: false }, listener);
  return () => unwatchFile(path, listener);
}
