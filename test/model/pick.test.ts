// Random work in two worktrees, picked several times. Git merges the same work in a repository of its own.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { Session } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { propertyOptions } from "../support/seeded";
import { Agent, shell } from "../turns/rig";
import { addWorktree, COMMIT, inRepository, pick } from "../worktrees/pick-rig";

const NAMES = ["a", "b", "dir/c", "new", "dir/new"];
const textOf = (name: string) => Array.from({ length: 16 }, (_, at) => `${name} ${at}\n`).join("");

const step = fc.record({
  side: fc.constantFrom("main", "feat", "feat"),
  kind: fc.constantFrom(
    ...["edit", "edit", "edit", "edit", "insert", "delete", "chmod"],
    ...["commit", "catch up", "visit", "pick", "pick and reset", "pick and undo"],
  ),
  name: fc.constantFrom(...NAMES),
  line: fc.nat(15),
});

function filesOf(folder: string) {
  const all = Object.entries(snapshotOf(folder));
  return all.filter(([path, state]) => !path.startsWith(".git") && state.startsWith("file"));
}

describe("picks, compared with git", function () {
  this.timeout(0);

  it("give what git merge gives, and each line its turn", async () => {
    const run = async (
      steps: (typeof step extends fc.Arbitrary<infer Step> ? Step : never)[],
      main: Session,
    ) => {
      const feat = addWorktree(main, "feat");
      const agent = new Agent(feat);
      // There, everything is committed at once, and each merge is recorded.
      shell(main, "git clone -q . ../ref; git -C ../ref worktree add -q -b feat ../ref-feat");
      const inRef = (command: string, folder = "ref") => shell(main, `cd ../${folder}; ${command}`);
      let mainCommit = inRef("git rev-parse HEAD").trim();
      const promptOfLine = new Map<string, string>();

      for (const [at, { side, kind, name, line }] of [...steps, { ...steps[0], kind: "pick" }].entries()) {
        const [session, twin] = side === "main" ? [main, "ref"] : [feat, "ref-feat"];
        if (kind === "commit") {
          shell(session, COMMIT);
          if (side === "main") mainCommit = inRef("git rev-parse HEAD").trim();
        } else if (kind === "visit") {
          shell(feat, `${COMMIT}; git switch -qc other-${at} main`);
          await agent.turn("Elsewhere", () => agent.run(`echo elsewhere ${at} >> a; ${COMMIT}`));
          shell(feat, "git switch -q feat");
        } else if (kind === "catch up") {
          const merges = (command: string) =>
            `if ${command} >/dev/null 2>&1; then echo ok; else git merge --abort; fi`;
          shell(feat, COMMIT);
          const [real, expected] = [
            shell(feat, merges("git merge --no-edit main")),
            inRef(merges(`git merge --no-edit ${mainCommit}`), "ref-feat"),
          ];
          // Git knows nothing of the picks, so it may have merged from another base. The two then have other work.
          if (real !== expected || String(filesOf(feat.folder)) !== String(filesOf(`${main.root}/ref-feat`)))
            return;
        } else if (kind.startsWith("pick")) {
          if (kind === "pick and reset") {
            shell(main, COMMIT);
            mainCommit = inRef("git rev-parse HEAD").trim();
            await pick(main, feat);
            shell(main, "git reset -q --hard");
          }
          const before = filesOf(main.folder);
          const conflicts = inRef(
            "git merge --no-edit feat >/dev/null || git diff --name-only --diff-filter=U",
          );
          const outcome = await pick(main, feat);
          const ours = outcome.conflicts.map(({ path }) => path).sort();
          assert.deepEqual(ours, conflicts.split("\n").filter(Boolean).sort());
          if (conflicts) inRef("git merge --abort");
          assert.deepEqual(filesOf(main.folder), filesOf(`${main.root}/ref`));
          if (conflicts) continue;
          for (const path of NAMES.filter((each) => main.exists(each)))
            for (const { text, prompt } of await main.call("blame", { path }))
              assert.equal(prompt, promptOfLine.get(text) ?? null, `${path}: ${text}`);
          const listed = (await main.call("turns")).map(({ prompt }) => prompt);
          assert.deepEqual(
            listed,
            [...new Set(listed)].filter((prompt) => prompt !== "Elsewhere"),
          );
          if (kind !== "pick and undo") continue;
          await main.call("undo");
          inRef("git reset -q --hard ORIG_HEAD");
          assert.deepEqual(filesOf(main.folder), before);
        } else {
          const exists = session.exists(name);
          const text = `written ${at}`;
          const lines = exists ? session.read(name).split("\n") : [""];
          lines.splice(
            Math.min(line, lines.length - 1),
            kind === "edit" && line < lines.length - 1 ? 1 : 0,
            text,
          );
          writeFileSync(`${main.root}/next`, lines.join("\n"));
          const command =
            exists && kind === "delete"
              ? `rm ${name}`
              : exists && kind === "chmod"
                ? `chmod +x ${name}`
                : `mkdir -p dir; cat ../next > ${name}`;
          if (side === "main") shell(main, command);
          else await agent.turn(`Step ${at}`, () => agent.run(command));
          if (side === "feat") promptOfLine.set(text, `Step ${at}`);
          inRef(`${command}; ${COMMIT}`, twin);
        }
      }
      assert.deepEqual([(await main.call("verify")).ok, main.notices], [true, []]);
    };

    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), async (steps) => {
        const main = inRepository(
          new Session(Object.fromEntries(NAMES.slice(0, 3).map((name) => [name, textOf(name)]))),
        );
        await run(steps, main).finally(() => main.end());
      }),
      { ...propertyOptions(4), endOnFailure: true },
    );
  });
});
