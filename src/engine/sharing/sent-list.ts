// Gathers incoming records within the limits, and puts ancestors first.
import { INCOMING_LIMITS as LIMITS, pastLimit, refused } from "../../model/incoming";
import { comparePaths } from "../../model/paths";
import { formatBytes, formatCount } from "../../model/wording";
import { MAX_DOCUMENT_BYTES } from "../../remotes/remote";
import { ancestorsNamedBy, parseSent, type SentCheckpoint } from "./sent-checkpoint";

export function requireFewEnough(checkpoints: number): void {
  if (checkpoints > LIMITS.checkpoints)
    throw pastLimit(`it has more than ${formatCount(LIMITS.checkpoints)} checkpoints`);
}

export class SentList {
  private readonly byId = new Map<string, SentCheckpoint>();
  private bytes = 0;

  add(document: string): void {
    if (document.length > MAX_DOCUMENT_BYTES)
      throw refused(`it has a record of more than ${formatBytes(MAX_DOCUMENT_BYTES)}`);
    const sent = parseSent(document, () => true);
    if (sent) this.take(sent);
  }

  take(sent: SentCheckpoint): void {
    if (this.byId.has(sent.id)) throw refused(`it has ${sent.id} twice`);
    if ((this.bytes += JSON.stringify(sent).length) > LIMITS.recordBytes)
      throw pastLimit(`its records take more than ${formatBytes(LIMITS.recordBytes)}`);
    requireFewEnough(this.byId.set(sent.id, sent).size);
  }

  /** By time, but never before a parent or what was merged: clocks differ between machines. */
  inOrder(): SentCheckpoint[] {
    const ordered = new Set<SentCheckpoint>();
    const open = new Set<SentCheckpoint>();
    const stack = [...this.byId.values()].sort(
      (a, b) => comparePaths(b.createdAt, a.createdAt) || comparePaths(b.id, a.id),
    );
    for (let sent; (sent = stack.at(-1));) {
      if (open.delete(sent) || ordered.has(sent)) {
        ordered.add(sent);
        stack.pop();
        continue;
      }
      open.add(sent);
      for (const id of [...(sent.merges ?? []), sent.merged ?? "", ...ancestorsNamedBy(sent)]) {
        const ancestor = this.byId.get(id);
        if (ancestor && open.has(ancestor))
          throw refused(`${id} is its own ancestor`, "Do not trust where it came from.");
        if (ancestor && !ordered.has(ancestor)) stack.push(ancestor);
      }
    }
    return [...ordered];
  }
}
