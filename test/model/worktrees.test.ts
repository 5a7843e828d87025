// Two agents and a user in a main folder and its worktrees. The model knows each folder's files, and who wrote them.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import fc from "fast-check";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { shell } from "../turns/rig";
import { makeRepository, Traveller, turnsIn } from "../worktrees/hook-rig";

const PLACES = [".", ".worktrees/a", "../b"];
const WAYS = ["tool", "absolute tool", "redirect", "cd", "cd and stay", "tee"] as const;
const REMOVALS = [
  (path: string) => `git worktree remove --force ${path}`,
  (path: string) => `rm -rf ${path} && git worktree prune`,
  (path: string) => `for each in ${path}; do git worktree remove -f "$each"; done; git gc -q --prune=now`,
];

const who = fc.nat(1);
const place = fc.nat(PLACES.length - 1);
const action = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      kind: fc.constant("edit"),
      who,
      place,
      way: fc.constantFrom(...WAYS),
      rival: fc.option(place),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constant("remove"), who, place, how: fc.nat(REMOVALS.length - 1) }),
  },
  fc.record({ kind: fc.constantFrom("type", "commit", "read", "script"), who, place }),
  fc.record({ kind: fc.constantFrom("stop", "interrupt"), who }),
);

/** One worktree, from when it is added until it is removed. */
interface Life {
  path: string;
  /** Where its history is, which changes when another takes its path. */
  name: string;
  isThere: boolean;
  files: Record<string, string>;
  /** By prompt. */
  credits: Map<string, string[]>;
}

class World {
  readonly session = makeRepository(
    new Session({ "base.txt": "base\n", ".gitignore": ".worktrees\n*.local\n" }),
  );
  readonly agents = [new Traveller(this.session, "one"), new Traveller(this.session, "two")];
  readonly prompts: (string | undefined)[] = [];
  readonly lives: Life[] = [this.lifeAt(this.session.folder)];
  private serial = 0;

  private lifeAt(path: string): Life {
    return { path, name: path, isThere: true, files: {}, credits: new Map() };
  }

  async agent(index: number) {
    if (!this.prompts[index]) await this.agents[index].prompt((this.prompts[index] = `p${++this.serial}`));
    return this.agents[index];
  }

  /** The agent adds the worktree if it is not there. */
  async reach(index: number, at: number) {
    const path = resolve(this.session.folder, PLACES[at]);
    const agent = await this.agent(index);
    const earlier = this.lives.filter((life) => life.path === path);
    if (earlier.at(-1)?.isThere) return earlier.at(-1);
    await agent.run(`git -C ${this.session.folder} worktree add -q --detach ${path} first`);
    if (earlier.length > 0) earlier.at(-1).name = `${path}.earlier-${earlier.length}`;
    this.lives.push(this.lifeAt(path));
    return this.lives.at(-1);
  }

  newFile(life: Life, index?: number) {
    const name = `f${++this.serial}.${this.serial % 3 ? "txt" : "local"}`;
    life.files[name] = `${name}\n`;
    const prompt = this.prompts[index];
    if (prompt) life.credits.set(prompt, [...(life.credits.get(prompt) ?? []), name].sort());
    return name;
  }

  async edit(index: number, life: Life, way: (typeof WAYS)[number], meanwhile?: () => Promise<void>) {
    const agent = this.agents[index];
    const name = this.newFile(life, index);
    const directory = relative(agent.cwd, life.path) || ".";
    if (way.endsWith("tool"))
      return agent.write(join(way === "tool" ? directory : life.path, name), `${name}\n`);
    const command = way.startsWith("cd")
      ? `cd ${directory} && env printf '${name}\\n' | dd status=none of=${name}`
      : `echo ${name} ${way === "tee" ? "| tee" : ">"} ${directory}/${name}`;
    return agent.run(command, { stays: way === "cd and stay", meanwhile });
  }

  async take(step) {
    const { session } = this;
    if (step.kind === "stop" && this.prompts[step.who]) await this.agents[step.who].stop();
    if (step.kind === "stop" || step.kind === "interrupt") return void (this.prompts[step.who] = undefined);
    const life = await this.reach(step.who, step.place);
    const agent = this.agents[step.who];
    if (step.kind === "type") {
      const name = this.newFile(life);
      writeFileSync(join(life.path, name), `${name}\n`);
    } else if (step.kind === "script") {
      // Nothing names the worktree, so the file is no one's. The user removes the worktree after the turn.
      const name = this.newFile(life);
      writeFileSync(join(session.root, "write.sh"), `echo ${name} > ${join(life.path, name)}`);
      if (step.place === 0 || this.agents.some(({ cwd }) => cwd === life.path))
        return void shell(session, "sh ../write.sh");
      await agent.run(`sh ${session.root}/write.sh`);
      for (const who of [0, 1]) await this.take({ kind: "stop", who });
      shell(session, `git worktree remove --force ${life.path}`);
      life.isThere = false;
    } else if (step.kind === "read") await agent.run(`cat ${life.path}/base.txt; git -C ${life.path} status`);
    else if (step.kind === "commit")
      shell(session, `cd ${life.path}; git add -A; git commit -q --allow-empty -m work`);
    else if (step.kind === "edit") {
      // The other agent runs a command in another folder meanwhile.
      const other =
        step.rival === null || step.rival === step.place
          ? undefined
          : await this.reach(1 - step.who, step.rival);
      await this.edit(step.who, life, step.way, other && (() => this.edit(1 - step.who, other, "cd")));
    } else if (step.place !== 0) {
      for (const each of this.agents) if (each.cwd === life.path) each.cwd = session.folder;
      await agent.run(REMOVALS[step.how](relative(agent.cwd, life.path)));
      life.isThere = false;
    }
  }

  async check() {
    const { session } = this;
    for (const index of [0, 1]) await (await this.agent(index)).stop();
    assert.deepEqual(
      this.agents.flatMap(({ messages }) => messages),
      [],
    );
    for (const { name, isThere, files, credits } of this.lives) {
      const turns = (await turnsIn(session, name)).filter((turn) => !turn.endsWith(":"));
      assert.deepEqual(
        turns.sort(),
        [...credits].map(([prompt, paths]) => `${prompt}: ${paths.join(" ")}`).sort(),
        name,
      );
      if (!isThere) await session.call("recoverWorktree", { folder: name });
      const found = readdirSync(name).filter((each) => /^f\d/.test(each));
      assert.deepEqual(
        Object.fromEntries(found.map((each) => [each, readFileSync(join(name, each), "utf8")])),
        files,
        name,
      );
    }
  }
}

describe("random work in worktrees", function () {
  this.timeout(0);

  it("credits each edit in the folder that holds it, and loses nothing with a worktree", () =>
    fc.assert(
      fc.asyncProperty(fc.array(action, { minLength: 6, maxLength: 14 }), async (steps) => {
        const world = new World();
        try {
          shell(world.session, "git tag first");
          // Until an agent has reported a tool call, every change is inferred to be its work.
          await (await world.agent(0)).run("true");
          for (const step of steps) await world.take(step);
          await world.check();
        } finally {
          await world.session.end();
        }
      }),
      propertyOptions(2),
    ));
});
