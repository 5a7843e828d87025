import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkpointHome } from "../../src/service/stores/places";
import { Registry } from "../../src/service/stores/registry";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { Cli } from "../support/cli";
import { useEngine } from "../support/engine";
import { saveInEditor, shell } from "../turns/rig";
import { makeRepository, Traveller } from "./hook-rig";

describe("what is said of a removed worktree", () => {
  const open = useEngine();

  /** One with work of each kind, and one whose work is all on its branch. */
  async function removed() {
    const session = makeRepository(
      open({ "a.txt": "a\n", "b.txt": "b\n", ".gitignore": ".env\n.worktrees\n" }),
    );
    shell(
      session,
      `git worktree add -q .worktrees/w; git worktree add -q ../clean
      cd .worktrees/w; git commit -q --allow-empty -m own; echo A > a.txt; rm b.txt; echo n > new.txt; echo K > .env`,
    );
    const folder = session.path(".worktrees/w");
    for (const each of [folder, join(session.root, "clean")])
      await session.connect({ folder: each }).call("save", {});
    await session.save();
    shell(session, "rm -rf .worktrees ../clean; git worktree prune; git branch -qD w");
    return { session, folder };
  }

  it("offers recovery in `stores`, and removes the only copy of work only by name", async () => {
    const { session, folder } = await removed();
    const cli = new Cli(session);
    const offer = `In no commit: 3 changed files (a.txt, b.txt, new.txt) and 1 ignored file (.env). On no branch: 1 commit.
  To bring it back: checkpoint worktrees recover ${folder}`;
    const listed = cli.text(["stores"]);
    assert.ok(listed.includes(offer) && listed.indexOf(offer) < listed.indexOf("stores remove"), listed);
    const asked = cli.run(["stores", "remove", folder]);
    assert.ok((asked.stdout + asked.stderr).includes(offer), asked.stderr);
    const { removed: gone } = cli.json(["stores", "remove", "--gone", "--yes"]);
    assert.deepEqual(
      gone.map((each) => each.folder),
      [join(session.root, "clean")],
    );
    // From a directory that is no project.
    assert.match(
      cli.text(["worktrees", "recover", folder, "--yes"], { cwd: session.env.HOME }),
      /^Recovered /,
    );
    assert.equal(readFileSync(join(folder, "new.txt"), "utf8"), "n\n");
  });

  it("names it in the main folder's status and restores, and suggests it to no other folder", async () => {
    const { session, folder } = await removed();
    const named = ({ warnings }) =>
      warnings.flatMap(({ code, advice }) => (code === "WORKTREE_REMOVED" ? advice[1].folder : []));
    assert.deepEqual(named(await session.call("status")), [folder]);
    assert.deepEqual(named(await session.call("restore", { ref: "latest", stage: "preview" })), [folder]);
    shell(session, "mkdir -p ../other/w");
    const orphans = await session.connect({ folder: join(session.root, "other/w") }).call("orphans", {});
    assert.deepEqual(
      orphans.map(({ isLikely, isWorktree }) => !isLikely && isWorktree),
      [true, true],
    );
    await session.call("recoverWorktree", { folder });
    assert.deepEqual(named(await session.call("status")), []);
  });

  for (const merge of ["--ff-only", "--no-ff -m merged"])
    it(`raises no alarm for an older draft of what its own branch committed (${merge})`, async () => {
      const session = makeRepository(open({ "a.txt": "a\n" }));
      await session.save();
      for (const name of ["w", "rival"]) {
        shell(session, `git worktree add -q ../${name}; echo ${name} > ../${name}/new.js`);
        await session.connect({ folder: join(session.root, name) }).call("save", {});
      }
      shell(session, "cd ../w; echo final > new.js; git add .; git commit -qm final");
      shell(
        session,
        `git merge -q ${merge} w; git worktree remove ../w; git worktree remove --force ../rival`,
      );
      for (const then of ["true", "git branch -qd w"]) {
        shell(session, then);
        const { warnings } = await session.call("status");
        assert.match(warnings.map(({ message }) => message).join("\n"), /^[^\n]*rival was removed[^\n]*$/);
      }
      const said = new Cli(session).text(["stores", "remove", "--gone", "--yes"]);
      assert.match(said, /^These stay[^]*older draft of what its branch committed later: 1 file \(new\.js\)/);
    });

  it("knows one by its commit if its history has no state of git, as in format 1", async () => {
    const session = makeRepository(open({ "a.txt": "a\n" }));
    await session.save();
    shell(session, "git worktree add -q ../w; echo only > ../w/new.js; git clone -q . ../clone");
    const [folder, clone] = [join(session.root, "w"), join(session.root, "clone")];
    const registry = new Registry(nodeFileSystem, checkpointHome(session.env));
    for (const each of [folder, clone]) {
      await session.connect({ folder: each, mayRunPrograms: () => false }).call("save", {});
      registry.put({ ...registry.find(each), link: undefined });
    }
    shell(session, "git worktree remove --force ../w; git branch -qD w; rm -rf ../clone");
    const said = new Cli(session).text(["stores", "remove", "--gone", "--yes"]);
    assert.match(said, /^Removed[^]*clone\nThese stay[^]*w was probably a worktree[^]*new\.js/);
    await session.call("recoverWorktree", { folder });
    assert.equal(shell(session, "cd ../w; git status -sb"), "## w\n?? new.js\n");
  });

  it("saves one that was never saved before a user's command removes it", async () => {
    const session = makeRepository(open({ "a.txt": "a\n" }));
    const folder = join(session.root, "w");
    // As `run` asks, and as the editor does for its terminal.
    for (const startedAt of [undefined, Date.now()]) {
      shell(session, `git worktree add -q --detach ../w; echo ${startedAt} > ../w/a.txt`);
      await session.call("commandStarted", {
        command: "git worktree remove --force ../w",
        directory: session.folder,
        startedAt,
      });
      shell(session, "git worktree remove --force ../w");
      await session.call("recoverWorktree", { folder });
      assert.equal(shell(session, "cat ../w/a.txt; git worktree remove --force ../w"), `${startedAt}\n`);
    }
  });

  it("keeps what the main folder's editor saves in one, or deletes with it", async () => {
    const session = makeRepository(open({ "a.txt": "a\n" }));
    const folder = session.path(".worktrees/w");
    shell(session, "git worktree add -q .worktrees/w");
    await session.save();
    for (const text of ["first\n", "second\n"]) await saveInEditor(session, ".worktrees/w/a.txt", text);
    shell(session, "git worktree remove --force .worktrees/w");
    await session.call("recoverWorktree", { folder });
    shell(session, "echo more >> .worktrees/w/a.txt");
    await session.call("editorWrite", { action: "delete", paths: [".worktrees"] });
    shell(session, "rm -r .worktrees");
    await session.call("recoverWorktree", { folder });
    assert.equal(session.read(".worktrees/w/a.txt"), "second\nmore\n");
  });

  it("keeps no note that names a forgotten file", async () => {
    const { session, folder } = await removed();
    const { store } = (await session.call("stores", {})).find((each) => each.folder === folder);
    assert.match(readFileSync(join(store, "uncommitted"), "utf8"), /new\.txt/);
    await session.connect({ folder }).call("forget", { what: { kind: "path", path: "new.txt" } });
    assert.equal(existsSync(join(store, "uncommitted")), false);
  });

  it("forgets a session's prompt there too", async () => {
    const session = makeRepository(open({ "a.txt": "a\n" }));
    shell(session, "git worktree add -q .worktrees/w");
    const agent = new Traveller(session);
    await agent.prompt("A secret plan");
    await agent.write(".worktrees/w/a.txt", "b\n");
    await agent.stop();
    shell(session, "git worktree remove --force .worktrees/w");
    await session.call("forget", { what: { kind: "session", session: "one" } });
    const turns = await session.connect({ folder: session.path(".worktrees/w") }).call("turns", {});
    assert.doesNotMatch(JSON.stringify(turns), /secret plan/);
  });
});
