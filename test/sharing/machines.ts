// Sessions as machines, and what passes between them.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { decodeHead, decodePayload } from "../../src/store/packs/block";
import type { Session } from "../support/engine";

export async function exported(session: Session, choices = {}, name = "work.checkpoint") {
  return (await session.call("exportBundle", { file: join(session.root, name), ...choices })).file;
}

export function directoryRemote(session: Session, name = "remote") {
  return pathToFileURL(join(session.root, name)).href;
}

export async function addRemote(session: Session, url: string, choices = {}, name = "origin") {
  await session.call("addRemote", { name, url, ...choices });
  await session.call("changeRemote", { name, approved: true });
}

export async function labelsByThread(session: Session) {
  const threads: Record<string, string[]> = {};
  for (const { thread, label } of await session.call("list", { all: true, types: ["user"] }))
    (threads[thread] ??= []).unshift(label);
  return threads;
}

export async function assertWhole(session: Session) {
  assert.deepEqual((await session.call("verify")).problems, []);
}

/** A file's bytes or a directory's, with every block in them decompressed too. */
export function everythingAt(path: string): string {
  if (fs.statSync(path).isDirectory())
    return fs
      .readdirSync(path)
      .map((name) => everythingAt(join(path, name)))
      .join("");
  const bytes = fs.readFileSync(path);
  let text = bytes.toString("latin1");
  for (let at = 0; (at = bytes.indexOf("CKB1", at)) >= 0; at++) {
    const head = decodeHead((offset, length) => bytes.subarray(at + offset, at + offset + length));
    if (head)
      text += decodePayload(head, bytes.subarray(at + head.payloadOffset, at + head.totalLength)).toString(
        "latin1",
      );
  }
  return text;
}

/** Each gives where the history went, after taking it from one session to another. */
export const WAYS = {
  async "a bundle"(from: Session, to: Session, extras = {}) {
    const file = await exported(from, extras);
    return { path: file, arrived: await to.call("importBundle", { file }) };
  },
  async "a remote"(from: Session, to: Session, extras = {}) {
    for (const each of [from, to])
      if ((await each.call("remotes")).length === 0) await addRemote(each, directoryRemote(from));
    await from.call("changeRemote", { name: "origin", ...extras, approved: true });
    await from.call("push");
    return { path: join(from.root, "remote"), arrived: await to.call("pull") };
  },
};
