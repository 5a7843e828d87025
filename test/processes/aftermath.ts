// What must be true of a store and its folder, whatever was killed.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import type { Checkpoint } from "../../src/model/checkpoint";
import type { Session } from "../support/engine";

export type Snapshot = Record<string, string>;

export const isTemporary = (path: string) => /\.tmp$|\.checkpoint-tmp-/.test(path);

export async function locksOf(session: Session) {
  return fs.readdirSync(join(await session.storePath(), "locks"));
}

export async function assertVerifies(session: Session) {
  const { ok, damaged, problems } = await session.call("verify");
  assert.deepEqual({ ok, damaged, problems }, { ok: true, damaged: [], problems: [] });
}

/** `listed` is newest first. */
export function assertOneChain(listed: Checkpoint[]) {
  const ids = listed.map(({ id }) => id);
  assert.equal(new Set(ids).size, ids.length);
  assert.deepEqual(
    listed.map(({ parent }) => parent),
    [...ids.slice(1), null],
  );
}

/** Restores each checkpoint in turn, and checks that the store is then sound and unlocked. */
export async function assertRestores(session: Session, expected: Record<string, Snapshot>) {
  for (const [ref, snapshot] of Object.entries(expected)) {
    await session.call("restore", { ref });
    assert.deepEqual(session.snapshot(), snapshot, `restoring ${ref}`);
  }
  await assertVerifies(session);
  assertOneChain(await session.call("list"));
  assert.deepEqual(await locksOf(session), []);
}
