import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { mergeText } from "../../src/history/merge/text-merge";
import { useScratch } from "../support/scratch";
import { propertyOptions } from "../support/seeded";

describe("text merges, beside git merge-file", () => {
  const makeScratch = useScratch();
  const action = fc.oneof(
    { weight: 14, arbitrary: fc.constant("keep") },
    { weight: 3, arbitrary: fc.constantFrom("drop", "own", "shared", "insert") },
  );
  const side = fc.record({
    actions: fc.array(action, { minLength: 12, maxLength: 12 }),
    isBare: fc.nat(7).map((n) => n === 0),
  });

  /** Lines are unique, so there is one best diff and both tools must find it. */
  function textOf(name: string, { actions, isBare }, ending: string) {
    const text = actions
      .flatMap(
        (each, index) =>
          ({
            keep: [`line ${index}`],
            drop: [],
            own: [`${name} ${index}`],
            shared: [`both ${index}`],
            insert: [`${name} new ${index}`, `line ${index}`],
          })[each],
      )
      .map((line) => line + ending)
      .join("");
    return isBare ? text.trimEnd() : text;
  }

  it("conflicts exactly when git does, and gives the same bytes when it does not", () => {
    const scratch = makeScratch();
    const seen = { clean: 0, conflicted: 0, sameMarkers: 0 };
    fc.assert(
      fc.property(side, side, fc.constantFrom("\n", "\r\n"), fc.nat(7), (mine, other, ending, bare) => {
        const base = textOf("base", { actions: Array(12).fill("keep"), isBare: bare === 0 }, ending);
        const [ours, theirs] = [textOf("ours", mine, ending), textOf("theirs", other, ending)];
        scratch.write({ base, ours, theirs });
        const git = spawnSync("git", ["merge-file", "-p", "ours", "base", "theirs"], {
          cwd: scratch.folder,
          env: scratch.env,
          encoding: "utf8",
        });
        const merged = mergeText(Buffer.from(base), Buffer.from(ours), Buffer.from(theirs), {
          names: { ours: "ours", theirs: "theirs" },
        })!;
        assert.equal(merged.conflicts > 0, git.status! > 0);
        const text = merged.bytes.toString();
        if (git.status === 0) assert.equal(text, git.stdout);
        // Git joins conflicts that are close, so the markers may differ. What each side comes to may not.
        for (const kept of ["$1", "$2"]) {
          const settle = (marked: string) =>
            marked.replace(/<{7} ours\r?\n(.*?)={7}\r?\n(.*?)>{7} theirs\r?\n/gs, kept);
          assert.equal(settle(text), settle(git.stdout));
        }
        seen[git.status === 0 ? "clean" : "conflicted"]++;
        if (git.status !== 0 && text === git.stdout) seen.sameMarkers++;
      }),
      propertyOptions(300),
    );
    assert.ok(Math.min(seen.clean, seen.conflicted, seen.sameMarkers) > 30, JSON.stringify(seen));
  });
});
