import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join, relative, resolve } from "node:path";
import { EngineWorker } from "../../src/service/warm/engine-worker";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { intercept } from "../support/disk/intercept";
import { useEngine, type Session } from "../support/engine";
import { git, settle, systemError } from "../workspace/scanning";

const script = (line: string) => ({ content: `#!/bin/sh\n${line}\n`, mode: 0o755 });

describe("running git", () => {
  const open = useEngine();

  /** `secret` is ignored only by way of a conditional include. */
  function repository() {
    const session = open({
      a: "1",
      "tracked.log": "",
      secret: "s",
      ".gitignore": "*.log\n",
      "../home/.gitconfig":
        '[includeIf "gitdir:project/"]\npath = work\n[includeIf "onbranch:side"]\npath = side',
      "../home/work": "[core]\nexcludesFile = ~/ignore",
      "../home/ignore": "secret",
    });
    for (const command of ["init", "add -f a tracked.log", "commit -m first"]) git(session, command);
    return session;
  }

  /** An environment whose git writes down each run. */
  function counting(session: Session, before = "") {
    const real = execFileSync("sh", ["-c", "command -v git"]).toString().trim();
    session.write({ "../bin/git": script(`echo "$*" >> ${session.root}/runs; ${before} exec ${real} "$@"`) });
    const runs = () => {
      const count = session.exists("../runs") ? session.read("../runs").split("\n").length - 1 : 0;
      session.write({ "../runs": "" });
      return count;
    };
    return { environment: { ...session.env, PATH: join(session.root, "bin") }, runs };
  }

  async function saved(client: Pick<Session["client"], "call">) {
    const { checkpoint } = await client.call("save", {});
    const { skipped } = await client.call("show", { ref: checkpoint.id });
    return { branch: checkpoint.git.branch, skipped: skipped.map(({ path }) => path) };
  }

  it("does not happen in a warm save until something changes in git", async () => {
    const session = repository();
    const { environment, runs } = counting(session);
    const client = session.connect({ environment });
    const changes: [() => unknown, string, string[]][] = [
      [() => {}, "main", ["secret"]],
      [() => session.write({ "../home/side": "[core]\nexcludesFile = ~/none" }), "main", ["secret"]],
      [() => git(session, "checkout -b side"), "side", []],
      [() => session.remove("../home/side"), "side", ["secret"]],
    ];
    for (const [at, [change, branch, skipped]] of changes.entries()) {
      change();
      await settle();
      assert.deepEqual(await saved(client), { branch, skipped });
      assert.ok(runs() > 0);
      session.write({ a: `edit ${at}` });
      assert.deepEqual([await saved(client), runs()], [{ branch, skipped }, 0]);
    }
  });

  const withoutGit = {
    "is not installed": (session: Session) => ({ ...session.env, PATH: session.root }),
    "refuses the repository": (session: Session) =>
      counting(session, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1").environment,
  };
  for (const [name, environmentOf] of Object.entries(withoutGit)) {
    it(`is not needed to save and restore, nor to keep ignored files out, when git ${name}`, async () => {
      const session = repository();
      session.write({ "../home/local": "mine", mine: "m" });
      await session.call("save", { label: "with git" });
      git(session, "config core.excludesFile ~/local");
      const client = session.connect({ environment: environmentOf(session) });
      session.write({ a: "2" });
      assert.deepEqual(await saved(client), { branch: "main", skipped: ["mine", "secret"] });
      const { warnings } = await client.call("restore", { ref: "with git" });
      assert.deepEqual([session.read("a"), warnings.filter(({ code }) => code === "GIT_MOVED")], ["1", []]);
      git(session, "commit --allow-empty -m later");
      const moved = await client.call("restore", { ref: "with git", stage: "preview" });
      assert.ok(moved.warnings.some(({ code }) => code === "GIT_MOVED"));
      const notices = session.notices.splice(0).filter((line) => line.includes("dubious ownership"));
      assert.equal(notices.length, name.includes("refuses") ? 1 : 0);
    });
  }

  it("leaves it to git to say where the global ignore file is", async () => {
    const session = repository();
    session.write({ "../home/local": "mine", mine: "m" });
    const prefix = git(session, "-c a.b=%(prefix)/ config --type=path a.b");
    git(session, `config core.excludesFile %(prefix)/${relative(prefix, session.path("../home/local"))}`);
    assert.deepEqual((await saved(session.client)).skipped, ["mine"]);
  });

  it("saves although a conditional include that is someone else's cannot be read", async () => {
    const session = repository();
    session.write({ "nested/b": "b" });
    git(session, "init", "nested");
    const theirs = join(session.root, "theirs");
    git(session, `config --global includeIf.gitdir:/elsewhere/.path ${theirs}`);
    const { fs } = intercept(nodeFileSystem, ({ path }, proceed) => {
      if (path === theirs) throw systemError("EACCES");
      return proceed();
    });
    for (const mayRun of [true, false]) {
      const client = session.connect({ fs, mayRunPrograms: () => mayRun });
      assert.deepEqual(await saved(client), { branch: "main", skipped: ["secret"] });
    }
  });

  it("does not happen in Restricted Mode, until the folder is trusted", async () => {
    const session = repository();
    await session.call("save", { label: "work" });
    const { environment, runs } = counting(session);
    const worker = new EngineWorker({
      script: resolve("dist/worker.js"),
      environment,
      isRestricted: true,
      onLog: assert.fail,
    });
    try {
      const client = await worker.open({
        folder: session.folder,
        storeParent: session.root,
        unsaved: () => [],
        onChange() {},
      });
      session.write({ a: "2" });
      assert.deepEqual(await saved(client), { branch: "main", skipped: ["secret"] });
      await assert.rejects(client.call("reapply", { ref: "work" }), /Restricted Mode/);
      assert.equal(runs(), 0);
      worker.endRestrictedMode();
      session.write({ a: "3" });
      assert.deepEqual(await saved(client), { branch: "main", skipped: ["secret"] });
      assert.ok(runs() > 0);
    } finally {
      await worker.close();
    }
  });

  it("starts no program that the repository names or holds", async () => {
    const session = repository();
    const program = script(`echo "$0 $*" >> ${session.root}/ran`);
    const path = session.path("git");
    git(session, "checkout -b other");
    session.write({
      a: "2",
      "dir/b": "b",
      "specs/1-x/spec.md": "# X\n",
      "specs/1-x/tasks.md": "- [ ] T1\n",
      ".specify/": "",
    });
    for (const command of ["add a dir specs", "commit -m second"]) git(session, command);
    const signed = git(session, "cat-file commit HEAD").replace(
      "\n\n",
      "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n",
    );
    session.write({ "../signed": signed });
    git(session, `reset ${git(session, "hash-object -t commit -w ../signed")}`);
    const client = session.connect({ environment: { ...session.env, PATH: `.:${session.env.PATH}` } });
    await client.call("save", {});
    git(session, "checkout main");
    session.write({ c: "c" });
    for (const command of ["add c", "commit -m third"]) git(session, command);
    // A partial clone would fetch this object.
    const blob = git(session, "rev-parse HEAD:a");
    fs.rmSync(session.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`));
    const settings = {
      "core.repositoryFormatVersion": "1",
      "extensions.partialClone": "origin",
      "remote.origin.url": `ext::${path}`,
      "protocol.ext.allow": "always",
      "log.showSignature": "true",
      ...Object.fromEntries(
        [
          "core.fsmonitor",
          "core.pager",
          "gpg.program",
          "filter.x.clean",
          "diff.x.textconv",
          "diff.external",
        ].map((key) => [key, path]),
      ),
    };
    for (const [key, value] of Object.entries(settings)) git(session, ["config", key, value]);
    session.write({
      git: program,
      ".gitattributes": "* filter=x diff=x\n",
      ".git/SQUASH_MSG": "",
      ".git/hooks/reference-transaction": program,
      ".git/hooks/post-index-change": program,
    });
    assert.equal((await saved(client)).branch, "main");
    assert.ok(!session.exists("../ran"), session.exists("../ran") ? session.read("../ran") : "");
    session.notices.length = 0;
    git(session, "status");
    assert.ok(session.exists("../ran"));
  });
});
