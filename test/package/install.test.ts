// Installs the package outside the checkout, as a user would, and runs it from there.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Scratch, useScratch } from "../support/scratch";

const CHECKOUT = resolve(__dirname, "../..");
// It comes with the user's own npm cache and configuration, which a temporary HOME would hide.
const NPM: string[] = JSON.parse(
  process.env.CHECKPOINT_TEST_NPM ?? assert.fail("Run `node scripts/test.mjs test/package`."),
);
const NODE = process.execPath;

function run([program, ...args]: string[], cwd: string, env: NodeJS.ProcessEnv) {
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env,
    encoding: "utf8",
    timeout: 900_000,
  });
  if (error) throw error;
  assert.equal(status, 0, `${[program, ...args].join(" ")}\n${stderr}${stdout}`);
  return stdout;
}

/** Lends the checkout's copy, which is the version in the lockfile. */
function lend(project: string, name: string) {
  const link = join(project, "node_modules", name);
  fs.mkdirSync(dirname(link), { recursive: true });
  fs.symlinkSync(join(CHECKOUT, "node_modules", name), link, "junction");
  return link;
}

/** Checks and tests use these. An install from git would fetch them all, with hundreds of their own, for a build that needs none. */
const NOT_FOR_THE_BUILD =
  /^(@(eslint|langchain|types)\/.*|@vscode\/(test-electron|vsce)|dependency-cruiser|eslint|fast-check|mocha|playwright-core|prettier|tsx|typescript-eslint|vitest)$/;

function withoutTestTools(manifest: string) {
  const parsed = JSON.parse(manifest);
  for (const name of Object.keys(parsed.devDependencies))
    if (NOT_FOR_THE_BUILD.test(name)) delete parsed.devDependencies[name];
  return JSON.stringify(parsed, null, 2);
}

describe("the installed package", function () {
  this.timeout(1_000_000);
  const makeScratch = useScratch();
  let place: Scratch;

  const npm = (cwd: string, ...args: string[]) =>
    run([...NPM, ...args], cwd, {
      ...process.env,
      ...place.env,
      // In the environment, so that they reach the npm that prepares a git dependency too.
      npm_config_prefer_offline: "true",
      npm_config_audit: "false",
      npm_config_fund: "false",
      npm_config_update_notifier: "false",
      npm_config_logs_dir: join(place.root, "logs"),
    });

  before("make a repository of the working tree's files", () => {
    place = new Scratch();
    const git = (...args: string[]) => run(["git", ...args], place.folder, place.env);
    git("init", "--quiet");
    git("-C", CHECKOUT, `--git-dir=${place.path(".git")}`, "--work-tree=.", "add", "--all");
    // The development tools' install scripts download from outside the registry, and the build needs none of them.
    place.write({ ".npmrc": "ignore-scripts=true\n" });
    place.write({
      "package.json": withoutTestTools(fs.readFileSync(join(CHECKOUT, "package.json"), "utf8")),
    });
    git("add", ".npmrc", "package.json");
    git("commit", "--quiet", "--message=The working tree");
    git("checkout", "--quiet", "--", ".");
  });
  after(() => place.dispose());

  const sources = {
    "npm pack": () => {
      fs.symlinkSync(join(CHECKOUT, "node_modules"), place.path("node_modules"), "junction");
      npm(place.folder, "pack", "--ignore-scripts=false", "--pack-destination", place.root);
      return join(
        place.root,
        fs.readdirSync(place.root).find((name) => name.endsWith(".tgz"))!,
      );
    },
    "a git URL": () => `git+${pathToFileURL(place.folder).href}`,
  };

  for (const [source, prepare] of Object.entries(sources)) {
    describe(`from ${source}`, () => {
      let app: string;
      const installed = (path = "") => join(app, "node_modules/session-checkpoints", path);

      before("install it", () => {
        app = fs.mkdtempSync(join(place.root, "app-"));
        fs.cpSync(join(__dirname, "consumer"), app, { recursive: true });
        fs.writeFileSync(join(app, "package.json"), '{ "private": true }');
        npm(app, "install", prepare());
      });

      function borrowing(names: string[], use: () => void) {
        const links = names.map((name) => lend(app, name));
        try {
          use();
        } finally {
          links.forEach((link) => fs.unlinkSync(link));
        }
      }

      it("brings no other package, and no source or part of the extension", () => {
        const { packages } = JSON.parse(fs.readFileSync(join(app, "package-lock.json"), "utf8"));
        assert.deepEqual(Object.keys(packages), ["", "node_modules/session-checkpoints"]);
        assert.deepEqual(fs.readdirSync(installed()).sort(), [
          "CHANGELOG.md",
          "LICENSE",
          "README.md",
          "dist",
          "docs",
          "examples",
          "package.json",
        ]);
        assert.deepEqual(
          fs.readdirSync(installed("dist")).filter((name) => /extension|webview|\.ttf$/.test(name)),
          [],
        );
        assert.match(fs.readFileSync(installed("dist/THIRD-PARTY-NOTICES.txt"), "utf8"), /^zod /m);
      });

      it("shares a history between the command line, `import` and `require`, without LangGraph", () => {
        const scratch = makeScratch({ "a.txt": "first" });
        const checkpoint = (...args: string[]) =>
          run([join(app, "node_modules/.bin/checkpoint"), ...args], scratch.folder, scratch.env);
        checkpoint("save", "First");
        for (const program of ["library.mjs", "library.cjs"]) {
          scratch.write({ "a.txt": program });
          const output = run([NODE, program, scratch.folder], app, scratch.env);
          assert.deepEqual([output, scratch.read("a.txt")], ["UNKNOWN_REF\n", "first"]);
          checkpoint("undo", "--yes");
          assert.equal(scratch.read("a.txt"), program);
        }
      });

      it("runs the example, and the saver through `require`", () => {
        const scratch = makeScratch();
        const env = { ...scratch.env, TMPDIR: scratch.root };
        borrowing(["@langchain"], () => {
          assert.match(
            run([NODE, installed("examples/edit-files.mjs")], scratch.folder, env),
            /The rewind was exact/,
          );
          assert.equal(run([NODE, "saver.cjs"], app, env), "2\n");
        });
      });

      if (source === "npm pack") {
        it("leaves the library and the saver out of the .vsix", () => {
          const vsce = [NODE, join(CHECKOUT, "node_modules/@vscode/vsce/vsce"), "ls", "--no-dependencies"];
          const files = run(vsce, place.folder, place.env).trim().split("\n");
          const left = fs.readdirSync(place.path("dist")).filter((name) => !files.includes(`dist/${name}`));
          assert.deepEqual(left.sort(), [
            "embedded.cjs",
            "langgraph.cjs",
            "langgraph.mjs",
            "library.cjs",
            "types",
          ]);
          for (const file of files) {
            assert.match(file, /^(dist\/[^/]+|media\/.+|CHANGELOG\.md|LICENSE|README\.md|package\.json)$/);
            assert.ok(!fs.readFileSync(place.path(file), "utf8").includes("BaseCheckpointSaver"), file);
          }
        });

        it("has strict types for both entries, through `import` and `require`", () => {
          fs.copyFileSync(join(app, "typed.mts"), join(app, "typed.cts"));
          const tsc = [
            NODE,
            join(CHECKOUT, "node_modules/typescript/bin/tsc"),
            "--strict",
            "--noEmit",
            "--module",
            "nodenext",
            "--target",
            "es2022",
          ];
          // Only LangGraph's own declarations need `skipLibCheck`, so ours are checked without it first.
          const ours = installed("dist/types/service/library/library.d.cts");
          assert.equal(run([...tsc, "--skipDefaultLibCheck", ours], app, place.env), "");
          borrowing(["@langchain"], () =>
            assert.equal(run([...tsc, "--skipLibCheck", "typed.mts", "typed.cts"], app, place.env), ""),
          );
        });
      }
    });
  }
});
