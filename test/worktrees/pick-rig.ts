// A repository with worktrees, each of which can be worked in like a folder of its own.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { InputOf } from "../../src/model/operations";
import type { Outcome } from "../../src/model/results";
import type { Session, useEngine } from "../support/engine";
import { Agent, numbered, shell } from "../turns/rig";

export const FILES = { "a.txt": numbered(12), "b.txt": "b\n", ".gitignore": ".env\n.worktrees/\n" };
export const COMMIT = "git add -A; git commit -qm more --allow-empty";

export function inRepository(session: Session) {
  shell(session, `git init -q -b main; ${COMMIT}`);
  return session;
}

/** It shares the home, and is closed with the main folder. */
export function addWorktree(main: Session, branch: string, path = `../${branch}`): Session {
  shell(main, `git worktree add -q -b ${branch} ${path}`);
  const folder = join(main.folder, path);
  return Object.create(main, { folder: { value: folder }, client: { value: main.connect({ folder }) } });
}

export function pick(here: Session, there: Session, options: Partial<InputOf<"pickWorktree">> = {}) {
  return here.call("pickWorktree", { folder: there.folder, ...options });
}

/** Oldest first. */
export async function prompts(session: Session) {
  return (await session.call("turns")).map(({ prompt }) => prompt).reverse();
}

/** The lines that have a prompt, each with it. */
export async function blamed(session: Session, path: string) {
  const lines = await session.call("blame", { path });
  return lines.flatMap(({ text, prompt }) => (prompt === null ? [] : `${text}: ${prompt}`));
}

export const changed = ({ changes }: Outcome) => changes.map(({ kind, path }) => `${kind} ${path}`);
export const skipped = (outcome: Outcome) => outcome.skipped.map(({ reason, path }) => `${reason} ${path}`);
export const warned = ({ warnings }: Outcome) => warnings.map(({ message }) => message).join("\n");
export const edit = (from: string, to: string) => `sed 's/^${from}$/${to}/' a.txt > t; mv t a.txt`;

/** Two turns in a worktree: one committed, and one not. */
export async function attempt(open: ReturnType<typeof useEngine>, path?: string) {
  const main = inRepository(open(FILES));
  const feat = addWorktree(main, "feat", path);
  const agent = new Agent(feat);
  const first = await agent.turn("Change two", async () => {
    await agent.edit("a.txt", "line 2\n", "two\n");
    await agent.run(COMMIT);
  });
  const second = await agent.turn("Add a file", () => agent.write("new/c.txt", "c\n"));
  return { main, feat, agent, first, second };
}

export async function assertSound(session: Session) {
  const { ok, ...rest } = await session.call("verify");
  assert.ok(ok, JSON.stringify(rest));
  assert.deepEqual(session.notices, []);
}
