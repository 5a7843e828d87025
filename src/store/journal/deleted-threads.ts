// What is left of a deleted thread gets a name that no thread can have, so that a new thread can take the old one.

/** `seq` is that of the record which deleted it. */
export function nameOfDeleted(thread: string, seq: number): string {
  return `${thread}:${seq}`;
}

export function isOfDeletedThread({ thread }: { thread: string }): boolean {
  return /:\d+$/.test(thread);
}
