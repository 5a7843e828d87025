// Project files and ignored ones, changed by a user and an agent, restored and undone. The model is a map of texts.
import assert from "node:assert/strict";
import fc from "fast-check";
import { hashOf } from "../../src/store/encoding/hashing";
import { everythingAt, exported } from "../sharing/machines";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { hasHash } from "../support/store-bytes";
import { Agent, undoTurn } from "../turns/rig";

const IGNORED = [".env", "src/.env", "notes/a.md", "notes/deep/b.md", "src/only/x.local"];
const PATHS = [...IGNORED, "a", "src/b"];
const FOLDERS = ["notes", "src", "notes/deep"];

type Files = Record<string, string | undefined>;
type Act = [how: "tool" | "command" | "remove" | "removeFolder", pick: number];

class Model {
  readonly session = new Session({ ".gitignore": ".env\nnotes/\n*.local\n" });
  readonly seen = { offered: 0, takenBack: 0, undone: 0 };
  private readonly agent = new Agent(this.session);
  private readonly saves: { id: string; files: Files }[] = [];
  private count = 0;

  private get files(): Files {
    const { session } = this;
    return Object.fromEntries(
      PATHS.map((path) => [path, session.exists(path) ? session.read(path) : undefined]),
    );
  }

  private textFor(path: string) {
    return `${IGNORED.includes(path) ? "secret" : "public"}-${this.count++}`;
  }

  async begin() {
    for (const pick of PATHS.keys()) this.write(pick);
    await this.save();
  }

  write(pick: number) {
    this.session.write({ [PATHS[pick]]: this.textFor(PATHS[pick]) });
  }

  remove(pick: number) {
    if (this.session.exists(PATHS[pick])) this.session.remove(PATHS[pick]);
  }

  async save() {
    this.saves.push({ id: (await this.session.save()).id, files: this.files });
  }

  async restore(pick: number, how: "whole" | "ignored" | number, isUndone: boolean) {
    const [{ id, files }, before] = [this.saves[pick % this.saves.length], this.files];
    const paths = typeof how === "number" ? [PATHS[how]] : [];
    if (paths.some((path) => !files[path] && !before[path])) return;
    const outcome = await this.session.call("restore", { ref: id, paths, ignored: how === "ignored" });
    const goesBack = (path: string) =>
      how === "ignored" || (how === "whole" ? !IGNORED.includes(path) : paths.includes(path));
    await this.check(outcome, before, files, goesBack, paths.length === 0, isUndone);
  }

  async turn(acts: Act[], withIgnored: boolean, isUndone: boolean) {
    const [start, meant] = [this.files, new Set<string>()];
    const id = await this.agent.turn("Go", async () => {
      for (const [how, pick] of acts) {
        const [path, before] = [PATHS[pick], this.files];
        if (how === "tool") await this.agent.write(path, this.textFor(path));
        else if (how === "command") {
          // A label quotes the command, so the text must not be in it.
          this.session.write({ "../input": this.textFor(path) });
          await this.agent.run(`mkdir -p $(dirname ${path}); cat ../input > ${path}`);
        } else await this.agent.run(`rm -rf ${how === "remove" ? path : FOLDERS[pick % FOLDERS.length]}`);
        for (const each of PATHS) if (how !== "command" && before[each] !== this.files[each]) meant.add(each);
      }
    });
    const before = this.files;
    if (PATHS.every((path) => before[path] === start[path])) return;
    const outcome = await undoTurn(this.session, id, { ignored: withIgnored });
    const goesBack = (path: string) => withIgnored || meant.has(path) || !IGNORED.includes(path);
    await this.check(outcome, before, start, goesBack, true, isUndone);
  }

  private async check(outcome, before: Files, wanted: Files, goesBack, namesAll: boolean, isUndone: boolean) {
    assert.deepEqual(
      [outcome.conflicts, outcome.warnings.filter(({ code }) => code === "NOT_RESTORED")],
      [[], []],
    );
    assert.deepEqual(
      this.files,
      Object.fromEntries(PATHS.map((path) => [path, (goesBack(path) ? wanted : before)[path]])),
    );
    const left = PATHS.filter((path) => this.files[path] !== wanted[path]);
    const named = outcome.ignored.map(({ path }) => path).filter((path) => PATHS.includes(path));
    if (namesAll) assert.deepEqual(named.sort(), left.sort());
    this.seen.offered += named.length;
    this.seen.takenBack += outcome.changes.filter(({ ignored }) => ignored).length;
    const projectFiles = PATHS.filter((path) => this.files[path] && !IGNORED.includes(path));
    assert.equal(outcome.checkpoint.fileCount, projectFiles.length + 1);
    assert.equal(
      (await this.session.call("save", { type: "auto" })).created,
      false,
      "the result is the folder",
    );
    if (!isUndone) return;
    await this.session.call("undo");
    assert.deepEqual(this.files, before);
    this.seen.undone++;
  }

  async prune() {
    await this.session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    await this.session.call("prune");
    await this.session.restart();
  }

  async end() {
    assert.deepEqual((await this.session.call("verify")).problems, []);
    const bundle = everythingAt(await exported(this.session));
    for (let count = 0; count < this.count; count++) {
      const [text, hash] = [`secret-${count}`, hashOf(`secret-${count}`)];
      assert.ok(!bundle.includes(text) && !hasHash(Buffer.from(bundle, "latin1"), hash), text);
    }
  }
}

const pick = fc.nat(PATHS.length - 1);
const act = fc.tuple(fc.constantFrom("tool", "command", "remove", "removeFolder"), pick);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(fc.constantFrom("write", "remove"), pick) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("save")) },
  {
    weight: 3,
    arbitrary: fc.tuple(
      fc.constant("restore"),
      fc.nat(9),
      fc.oneof(fc.constantFrom("whole", "ignored"), pick),
      fc.boolean(),
    ),
  },
  {
    weight: 3,
    arbitrary: fc.tuple(
      fc.constant("turn"),
      fc.array(act, { minLength: 1, maxLength: 4 }),
      fc.boolean(),
      fc.boolean(),
    ),
  },
  { weight: 1, arbitrary: fc.tuple(fc.constant("prune")) },
);

describe("random sessions with ignored files", () => {
  it("put back those that are meant, name the rest, and send none", async function () {
    this.timeout(0);
    const seen = { offered: 0, takenBack: 0, undone: 0 };
    const property = fc.asyncProperty(
      fc.array(step, { minLength: 1, maxLength: 25, size: "max" }),
      async (steps) => {
        const model = new Model();
        try {
          await model.begin();
          for (const [name, ...args] of steps) await model[name](...args);
          await model.end();
          for (const key of Object.keys(seen)) seen[key] += model.seen[key];
        } finally {
          await model.session.end();
        }
      },
    );
    await fc.assert(property, propertyOptions(15));
    assert.ok(Object.values(seen).every(Boolean), `each kind of check was reached: ${JSON.stringify(seen)}`);
  });
});
