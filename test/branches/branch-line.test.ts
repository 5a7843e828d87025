import assert from "node:assert/strict";
import { branchLine, isOnLine } from "../../src/engine/lookup/branch-line";
import { Activity } from "../../src/model/activity";
import { useEngine } from "../support/engine";
import { shell } from "../turns/rig";

describe("a branch's work", () => {
  const open = useEngine();
  const commit = "echo $RANDOM$$ >> f; git add .; git commit -qm more";

  /** Each step is a command and then a checkpoint. Gives the labels on the last one's line, oldest first. */
  async function lineAfter(steps: Record<string, string>) {
    const session = open({ f: "\n" });
    await session.save("bare");
    for (const [label, command] of Object.entries({ start: `git init -q -b main; ${commit}`, ...steps })) {
      shell(session, command);
      await session.save(label);
    }
    const engine = session.client.openEngine;
    return engine.run(async () => {
      const catalog = await engine.catalog.current(new Activity());
      const line = branchLine(catalog, catalog.lineageOf(engine.store.history.head.id));
      return catalog
        .all()
        .flatMap((each) => (isOnLine(line, each) && !each.lineage.isPartial ? each.label : []));
    });
  }

  const away = { feat: `git switch -qc feat; ${commit}`, main: "git switch -q main", fix: commit };
  const cases: Record<string, [Record<string, string>, string]> = {
    "leaves out a visit to another branch": [{ ...away, back: "git switch -q feat" }, "feat back"],
    "leaves out a branch that was started from it": [away, "main fix"],
    "leaves out a look at an old commit": [
      { more: commit, look: "git switch -q --detach HEAD~", back: "git switch -q main" },
      "more back",
    ],
    "starts from the branch that it was made from, and not from the one that was left": [
      { feat: away.feat, other: "git switch -qc other main" },
      "other",
    ],
    "starts from the trunk when it begins at a commit that no checkpoint has seen": [
      { feat: away.feat, next: `git switch -q main; ${commit}; git switch -qc next` },
      "next",
    ],
    "leaves out a sibling whose commit no checkpoint has seen": [
      { feat: "git switch -qc feat; echo work >> f", other: `${commit}; git switch -qc other main` },
      "other",
    ],
    "goes on from the branch that was left when it has that one's commits": [
      { feat: away.feat, next: `git switch -qc next; ${commit}` },
      "feat next",
    ],
    "goes on under a new name": [{ feat: away.feat, renamed: "git branch -m better" }, "feat renamed"],
    "does not take over the work of a deleted namesake": [
      { ...away, again: "git branch -qD feat; git switch -qc feat" },
      "main fix again",
    ],
    "goes on while there is no repository": [{ gone: "mv .git ../git", back: "mv ../git .git" }, "gone back"],
  };
  for (const [name, [steps, labels]] of Object.entries(cases))
    it(name, async () => assert.equal((await lineAfter(steps)).join(" "), `bare start ${labels}`));
});
