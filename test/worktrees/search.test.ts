import assert from "node:assert/strict";
import { join } from "node:path";
import { COMMIT, repository, sessionIn } from "../branches/rig";
import { Cli } from "../support/cli";
import { useEngine } from "../support/engine";
import { Agent, shell } from "../turns/rig";

describe("searching all worktrees", () => {
  const open = useEngine();

  it("adds what only another one has, also after its removal, and reads it from here", async () => {
    const { session, git, add } = await repository(open());
    const cli = new Cli(session);
    await add("Shared", 3, "needle of both");
    await git(COMMIT, "git worktree add -q ../w");
    const folder = join(session.root, "w");
    const there = sessionIn(session, folder);
    const agent = new Agent(there, "two");
    await agent.turn("Hide a needle", () => agent.write("b", "needle of w\n"));
    shell(session, "git worktree remove --force ../w");

    const hits = cli.json(["search", "needle"]);
    assert.deepEqual(
      hits.map(({ text, worktree }) => [text, worktree]),
      [
        ["needle of both", undefined],
        ["Hide a needle", folder],
        ["needle of w", folder],
      ],
    );
    assert.equal(cli.text(["cat", hits[2].shortId, "b"]), "needle of w\n");
    assert.match(cli.text(["transcript", hits[1].shortId, "--turn"]), /Hide a needle/);
    assert.match(
      cli.run(["restore", hits[2].shortId, "--", "b"]).stderr,
      /is a checkpoint of the worktree .*w\./,
    );
    const { hits: given } = await session.call("search", { text: "needle", byAgent: true });
    assert.deepEqual(
      given.map(({ text }) => text),
      ["needle of both"],
    );
  });
});
