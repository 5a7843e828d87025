// What is left of a deleted thread gets a name that no thread can have, so that a new thread can take the old one.

/** `seq` is that of the record which deleted it. */
export function nameOfDeleted(thread: string, seq: number): string {
  return `${thread}:${seq}`;
}

export function isOfDeletedThread({ thread }: { thread: string }): boolean {
  return /:\d+$/.test(thread);
}

/** A pick's copies are on deleted threads whose names start so, which no thread of the user's can. */
export const PICKED_PREFIX = "worktree:";

/** The name of the worktree that a checkpoint was picked from, if it was. */
export function pickedFrom({ thread }: { thread: string }): string | undefined {
  // The user's own thread "worktree" is "worktree:12" once it is deleted.
  return new RegExp(`^${PICKED_PREFIX}(.+):\\d+$`, "s").exec(thread)?.[1];
}
