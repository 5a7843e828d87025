// Random work on several branches. Each line that anyone writes is unique, so its text says who wrote it.
import assert from "node:assert/strict";
import fc from "fast-check";
import { bisect } from "../../src/service/tasks/bisect";
import { COMMIT } from "../branches/rig";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { Agent, numbered, saveInEditor, shell } from "../turns/rig";

const BRANCHES = ["main", "one", "two"];
const FILES = ["a", "b"];
type Runner = "user" | "turn" | "unseen";

class Model {
  readonly session = new Session({ a: numbered(60), b: numbered(60) });
  readonly agent = new Agent(this.session);
  readonly seen = { blamed: 0, moved: 0, bisected: 0 };
  /** By the number in the line. */
  private readonly writers: { turn?: string; branch: string; isAtHome: boolean }[] = [];

  async begin() {
    shell(this.session, `git init -qb main; ${COMMIT}`);
    await this.session.save("start");
  }

  private get branch() {
    return shell(this.session, "git branch --show-current").trim();
  }

  async write(file: string, isUser: boolean) {
    const { session, agent, writers } = this;
    // Far enough apart that git merges them.
    const [number, anchor] = [writers.length, `line ${3 * writers.length + 2}\n`];
    if (number >= 19) return;
    const text = session.read(file).replace(anchor, `${anchor}call(${number}, 'x')\n`);
    const turn = isUser ? undefined : await agent.turn(`Write ${number}`, () => agent.write(file, text));
    if (isUser) await saveInEditor(session, file, text);
    writers.push({ turn, branch: this.branch, isAtHome: true });
  }

  async git(kind: string, other: string, runner: Runner) {
    const orGiveUp = (name: string) => `git ${name} ${other} || git ${name} --abort || true`;
    const commit = `${COMMIT} --allow-empty`;
    const command = {
      commit,
      switch: `${commit}; git switch -q ${other} || git switch -qc ${other}`,
      stash: "git stash -q",
      pop: `${commit}; git stash pop -q || git reset -q --hard`,
      merge: `${commit}; ${orGiveUp("merge")}`,
      rebase: `${commit}; ${orGiveUp("rebase")}`,
      pick: `${commit}; ${orGiveUp("cherry-pick")}`,
    }[kind];
    await this.run(`export GIT_EDITOR=true; ${command}`, runner);
  }

  /** Spaces, quotes and line breaks, one way or the other. */
  async format(file: string, isWide: boolean, runner: Runner) {
    const script = isWide
      ? `s/call\\((\\d+), 'x'\\)/  call(\\n    $1,\\n    "x",\\n  );/g`
      : `s/  call\\(\\s*(\\d+),\\s*"x",\\s*\\);/call($1, 'x')/g`;
    await this.run(`perl -0pi -e '${script.replaceAll("'", "\\x27")}' ${file}`, runner);
  }

  private async run(command: string, runner: Runner) {
    if (runner === "turn") await this.agent.turn("Chore", () => this.agent.run(command));
    else shell(this.session, command);
    if (runner === "user") await this.session.call("save", { type: "auto" });
    const here = this.branch;
    for (const [number, writer] of this.writers.entries())
      if (this.has(number) && writer.branch !== here) writer.isAtHome = false;
  }

  private has(number: number) {
    return FILES.some((file) => new RegExp(`call\\(\\s*${number},`).test(this.session.read(file)));
  }

  async prune() {
    await this.session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await this.session.call("prune");
    await this.session.call("setConfig", { key: "retention.maxPerThread", value: null });
  }

  async check() {
    await this.session.call("save", { type: "auto" });
    for (const path of FILES)
      for (const { text, actor, prompt } of await this.session.call("blame", { path })) {
        const number = /^(?:call\(|\s+)(\d+),/.exec(text)?.[1];
        const writer = this.writers[number];
        if (number !== undefined && writer.turn) {
          assert.deepEqual([text, prompt], [text, `Write ${number}`]);
          this.seen.blamed++;
          this.seen.moved += Number(!writer.isAtHome);
        } else if (number !== undefined || text.startsWith("line"))
          assert.notEqual(actor.kind, "agent", text);
      }
  }

  /** For a line that was written on this branch, and has been on no other. */
  async bisect() {
    const { session, branch } = this;
    const number = this.writers.findIndex(
      (writer, at) => writer.turn && writer.isAtHome && writer.branch === branch && this.has(at),
    );
    if (number < 0) return;
    const { firstBad } = await bisect({
      good: "start",
      call: (name, input) => session.call(name, input),
      test: async () => Number(this.has(number)),
    });
    assert.equal(firstBad.turn?.id, this.writers[number].turn, `the bisect for line ${number}`);
    this.seen.bisected++;
  }
}

const file = fc.constantFrom(...FILES);
const runner = fc.constantFrom("user", "user", "turn", "unseen");
const command = fc.constantFrom(
  "commit",
  "switch",
  "switch",
  "switch",
  "stash",
  "pop",
  "merge",
  "rebase",
  "pick",
);
const step = fc.oneof(
  { weight: 6, arbitrary: fc.tuple(fc.constant("write"), file, fc.constantFrom(false, false, false, true)) },
  { weight: 10, arbitrary: fc.tuple(fc.constant("git"), command, fc.constantFrom(...BRANCHES), runner) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("format"), file, fc.boolean(), runner) },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom("check", "prune")) },
);

describe("random work on several branches", () => {
  it("keeps each line's turn, and bisects to it", async function () {
    this.timeout(0);
    const seen = { blamed: 0, moved: 0, bisected: 0 };
    const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      const model = new Model();
      try {
        await model.begin();
        for (const [name, ...args] of steps) await model[name](...args);
        await model.check();
        await model.bisect();
        for (const key of Object.keys(seen)) seen[key] += model.seen[key];
      } finally {
        await model.session.end();
      }
    });
    await fc.assert(property, { ...propertyOptions(6), endOnFailure: true });
    assert.ok(Object.values(seen).every(Boolean), `each kind of check was reached: ${JSON.stringify(seen)}`);
  });
});
