// A real repository in which an agent's changes are committed.
import assert from "node:assert/strict";
import { commitChanges, draftCommit, type CommitOptions } from "../../src/service/tasks/commit/commit";
import { useEngine, type Session } from "../support/engine";
import type { Declared } from "../support/scratch";
import { Agent, shell } from "../turns/rig";
import { COMMIT } from "./rig";

export class Repo {
  readonly agent: Agent;

  constructor(readonly session: Session) {
    this.agent = new Agent(session);
  }

  sh = (command: string) => shell(this.session, command);
  /** A file as git has it: in HEAD, or with ":" in the index. */
  show = (path: string, where = "HEAD:") => this.sh(`git show '${where}./${path}'`);
  head = () => this.sh("git rev-parse HEAD").trim();
  status = () => this.sh("git status --porcelain").split("\n").slice(0, -1);
  committed = () =>
    this.sh("git show --format= --name-status").replaceAll("\t", " ").split("\n").slice(0, -1);
  files = () => Object.entries(this.session.snapshot()).filter(([path]) => !/(^|\/)\.git(\/|$)/.test(path));
  kept = async () => (await this.session.call("review", {})).kept.map(({ path }) => path);

  hook(name: string, script: string, directory = ".git/hooks") {
    this.session.write({ [`${directory}/${name}`]: { content: `#!/bin/sh\n${script}\n`, mode: 0o755 } });
  }

  /** A turn that writes files, or runs a command. It is kept unless told otherwise. */
  async turn(work: Record<string, Declared> | string, { keep = true, prompt = "Do the work" } = {}) {
    const id = await this.agent.turn(prompt, async () => {
      if (typeof work === "string") return this.agent.run(work);
      const end = await this.agent.start("Bash", { command: "./generate" });
      this.session.write(work);
      await end();
    });
    if (keep) await this.session.call("keepChanges", { turn: id });
    return id;
  }

  options(given: Partial<CommitOptions> = {}): CommitOptions {
    const { session } = this;
    const call: CommitOptions["call"] = (name, input) => session.call(name, input);
    return { folder: session.folder, environment: session.env, turns: [], call, ...given };
  }

  draft = (given?: Partial<CommitOptions>) => draftCommit(this.options(given));
  commit = (given?: Partial<CommitOptions>, message = "Work") =>
    commitChanges(this.options(given), { message });
}

/** `setUp` runs in place of the first commit. */
export function useRepo() {
  const open = useEngine();
  return async (files: Record<string, Declared>, setUp = `git init -q -b main; ${COMMIT}`) => {
    const repo = new Repo(open(files));
    repo.sh(setUp);
    await repo.session.save();
    return repo;
  };
}

/** One line for each word. */
export const lines = (words: string) => words.replace(/(\S+) ?/g, "$1\n");

/** The user has changed the first line, and staged another file. The agent has changed the last. */
export async function ready(open: ReturnType<typeof useRepo>) {
  const repo = await open({ f: lines("a b c d e"), g: "a\n" });
  repo.session.write({ f: lines("mine b c d e"), g: "staged\n" });
  repo.sh("git add g");
  await repo.turn({ f: lines("mine b c d z") });
  return repo;
}

export async function assertRefused(repo: Repo, expected: object, given = {}) {
  const state = async () => [repo.head(), repo.status(), repo.files(), await repo.kept()];
  const before = await state();
  await assert.rejects(repo.commit(given), expected);
  assert.deepEqual(await state(), before);
}

export const codesOf = ({ warnings }: { warnings: { code: string }[] }) => warnings.map(({ code }) => code);
