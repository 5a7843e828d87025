// An agent that writes a log of JSON lines, as Claude Code does, and tells the engine of its turns.
import { randomBytes, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import type { Session } from "../support/engine";

/** Text that takes about this many bytes in the store. */
export const noise = (bytes: number) => randomBytes(bytes).toString("base64");

export function loggingAgent(session: Session, id = "one") {
  const path = join(session.root, `${id}.jsonl`);
  const tell = (what, transcript = path) =>
    session.call("agentEvent", { agent: "claude", session: id, transcript, what });
  const log = (text: string) =>
    fs.appendFileSync(path, `${JSON.stringify({ sessionId: id, uuid: randomUUID(), text })}\n`);
  const latest = async () => (await session.call("list", { limit: 1 }))[0]!;
  let count = 0;
  const begin = async (prompt = `Turn ${++count}`) => {
    await tell({ kind: "prompt", prompt });
    log(prompt);
  };
  const end = async () => {
    await tell({ kind: "turn-end" });
    return latest();
  };
  /** Gives the checkpoint at its end. */
  const turn = async (seen: string, prompt?: string) => {
    await begin(prompt);
    log(seen);
    return end();
  };
  /** A new session on a copy of this log, which keeps the records' ids and changes the rest. */
  const fork = (name: string) => {
    const copy = loggingAgent(session, name);
    fs.writeFileSync(copy.path, fs.readFileSync(path, "utf8").replaceAll(`"${id}"`, `"${name}"`));
    return copy;
  };
  return { path, tell, log, begin, end, turn, fork, bytes: () => fs.readFileSync(path) };
}

export async function copyAt(session: Session, ref = "latest") {
  return Buffer.from((await session.call("transcript", { ref })).bytes);
}

export async function hasCopy(session: Session, { id }: { id: string }) {
  return (await session.call("show", { ref: id })).transcript !== null;
}
