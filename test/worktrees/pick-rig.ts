// A repository with worktrees, each of which can be worked in like a folder of its own.
import { join } from "node:path";
import type { InputOf } from "../../src/model/operations";
import type { Session } from "../support/engine";
import { numbered, shell } from "../turns/rig";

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
