import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { worktreesOf } from "../../src/service/stores/worktrees";
import { useEngine, type Session } from "../support/engine";
import { shell } from "../turns/rig";

function found(session: Session, folder = session.folder) {
  const { fs, registry } = session.client;
  return worktreesOf({ fs, registry, folder, onNotice: assert.fail }).map((each) =>
    [
      relative(session.root, each.folder),
      each.isMain && "main",
      !each.exists && "removed",
      each.store && "saved",
    ]
      .filter(Boolean)
      .join(" "),
  );
}

describe("finding a repository's worktrees", () => {
  const open = useEngine();
  const repository = () => {
    const session = open({ "app/a.txt": "a\n" });
    shell(session, "git init -q -b main; git add .; git commit -qm first");
    shell(session, "git worktree add -q ../one; git worktree add -q ../two");
    return session;
  };

  it("gives the same list from each of them", () => {
    const session = repository();
    assert.deepEqual(found(session), ["project main", "one", "two"]);
    assert.deepEqual(found(session, join(session.root, "two")), found(session));
    assert.deepEqual(found(session, session.path("app")), ["project/app main", "one/app", "two/app"]);
  });

  it("keeps a removed one only if it has a history", async () => {
    const session = repository();
    await session.connect({ folder: join(session.root, "one") }).call("save", {});
    shell(session, "git worktree remove --force ../one; rm -r ../two");
    assert.deepEqual(found(session), ["project main", "one removed saved"]);
  });

  it("leaves out another repository at a deleted worktree's path", () => {
    const session = repository();
    shell(session, "rm -r ../two; git init -q ../two");
    assert.deepEqual(found(session), ["project main", "one"]);
  });
});
