import assert from "node:assert/strict";
import * as fs from "node:fs";
import { parseGitConfig } from "../../src/workspace/git/config-syntax";
import { parseIndex } from "../../src/workspace/git/index-format";
import { MalformedFile } from "../../src/workspace/rules/rule-files";
import { useScratch } from "../support/scratch";
import { git, gitIn, Scanning } from "./scanning";

describe("scanning repositories", () => {
  const makeScratch = useScratch();

  describe("tracked files", () => {
    const layouts = {
      "version 2": ["init", "update-index --index-version 2"],
      "version 3": ["init", "update-index --skip-worktree out/a/é"],
      "version 4": ["init", "update-index --index-version 4"],
      "SHA-256": ["init --object-format=sha256", "update-index --index-version 4"],
      split: ["init", "update-index --split-index"],
    } as const;
    for (const [name, [init, convert]] of Object.entries(layouts)) {
      it(`are captured inside ignored folders, from a ${name} index`, async () => {
        const many = Array.from({ length: 200 }, (_, index) => [`out/many/${index}`, ""] as const);
        const long = `out/a/${"n".repeat(200)}`;
        const scratch = makeScratch({
          ".gitignore": "out\n*.o\n",
          "out/a/é": "",
          [long]: "",
          "x.o": "",
          "y.o": "",
          ...Object.fromEntries(many),
        });
        git(scratch, init);
        git(scratch, "config splitIndex.maxPercentChange 100");
        git(scratch, "add -f .");
        git(scratch, convert);
        scratch.write({ "out/a/new": "", "out/a/untracked": "", "x.o": "changed" });
        git(scratch, "add -f out/a/new x.o");
        git(scratch, "rm -rq --cached y.o out/many");
        assert.deepEqual(await new Scanning(scratch).scan(), {
          ".gitignore": "file",
          "out/a/é": "file",
          [long]: "file",
          "out/a/new": "file",
          "out/a/untracked": "ignored",
          "out/many": "ignored",
          "x.o": "file",
          "y.o": "ignored",
        });
      });
    }

    it("give way to .checkpointignore, and cost no read of the index until git ignores something", async () => {
      const scratch = makeScratch({ a: "", ".checkpointignore": "a\n" });
      git(scratch, "init");
      git(scratch, "add .");
      const scanning = new Scanning(scratch);
      assert.equal((await scanning.scan()).a, "ignored");
      assert.ok(!scanning.pathsOf("open").includes(".git/index"));
    });

    it("a cut or garbled index is malformed or parsed, never a crash", () => {
      const scratch = makeScratch({ a: "", "b/c": "" });
      git(scratch, "init");
      git(scratch, "add .");
      for (const version of [2, 4]) {
        git(scratch, `update-index --index-version ${version}`);
        const whole = fs.readFileSync(scratch.path(".git/index"));
        for (let at = 0; at < whole.length; at++) {
          assert.throws(() => parseIndex(whole.subarray(0, at), 20), MalformedFile);
          try {
            parseIndex(Buffer.from(whole).fill(0xff, at, at + 1), 20);
          } catch (error) {
            assert.ok(error instanceof MalformedFile, String(error));
          }
        }
      }
    });
  });

  describe("settings", () => {
    const exclude = (file: string) => `[core]\n\texcludesFile = ${file}\n`;
    const cases: Record<string, [Record<string, string>, string, Record<string, string>?]> = {
      "the default global file": [{}, "default"],
      XDG_CONFIG_HOME: [{ "../home/xdg/git/ignore": "a" }, "a", { XDG_CONFIG_HOME: "xdg" }],
      "the XDG config": [{ "../home/.config/git/config": exclude("~/a") }, "a"],
      "~/.gitconfig over the XDG config": [
        { "../home/.config/git/config": exclude("~/a"), "../home/.gitconfig": exclude("~/b") },
        "b",
      ],
      GIT_CONFIG_GLOBAL: [
        { "../home/.gitconfig": exclude("~/a"), "../home/other": exclude("~/b") },
        "b",
        { GIT_CONFIG_GLOBAL: "other" },
      ],
      "an include": [
        {
          "../home/.gitconfig": "[include]\npath = missing\npath = more/x",
          "../home/more/x": exclude("~/a"),
        },
        "a",
      ],
      "the system's config": [{ "../home/system": exclude("~/a") }, "a", { GIT_CONFIG_SYSTEM: "system" }],
      "a conditional include": [
        {
          "../home/.gitconfig": '[includeIf "gitdir:project/"]\npath = x',
          "../home/x": exclude("~/a"),
          "../home/.config/git/ignore": "",
        },
        "a",
      ],
      "the repository's config": [
        { "../home/.gitconfig": exclude("~/a"), ".git/config": exclude("../home/b") },
        "b",
      ],
      "core.ignoreCase": [{ ".git/config": "[core]\nignorecase", "../home/.config/git/ignore": "A" }, "a"],
    };
    for (const [name, [files, ignored, variables = {}]] of Object.entries(cases)) {
      it(`follows ${name}`, async () => {
        const scratch = makeScratch({
          a: "",
          b: "",
          default: "",
          "../home/a": "a",
          "../home/b": "b",
          "../home/.config/git/ignore": "default",
        });
        git(scratch, "init");
        scratch.write(files);
        for (const [key, value] of Object.entries(variables))
          Object.assign(scratch.env, { [key]: `${scratch.env.HOME}/${value}` });
        if (variables.GIT_CONFIG_SYSTEM) scratch.env.GIT_CONFIG_NOSYSTEM = "0";
        assert.equal(git(scratch, "check-ignore a b default"), ignored);
        for (const withGit of [true, false]) {
          const scanning = new Scanning(scratch, { git: gitIn(scratch, { mayRunPrograms: () => withGit }) });
          assert.deepEqual(await scanning.scan(), {
            a: "file",
            b: "file",
            default: "file",
            [ignored]: "ignored",
          });
        }
      });
    }

    it("parses config as git does", () => {
      const text =
        '\ufeff; note\r\n[Core] A = " x # y " z ; c\r\nflag\nempty =\n[remote "O r"]\nurl = a\\\n  b\\t\\"c\\\\ # d\n[alias]\nl = "!f() { \\\n x; }; f"\n[a.B]\nk=v';
      const scratch = makeScratch({ config: text });
      const entries = parseGitConfig(Buffer.from(text)).map(([key, value]) =>
        value === undefined ? `${key}\0` : `${key}\n${value}\0`,
      );
      assert.equal(entries.join(""), git(scratch, "config -f config -z --list"));
    });
  });

  describe("an enclosing repository", () => {
    async function scanInside(files: Record<string, string>) {
      const scratch = makeScratch({ "p/app/a": "", "p/app/b": "", "p/app/c": "", "p/app/d": "", ...files });
      git(scratch, "init");
      git(scratch, "add -f p/app/d");
      scratch.write({ ".git/info/exclude": "p/*/c\nd\n" });
      return new Scanning(scratch, { folder: scratch.path("p/app") }).captured();
    }

    it("lends its rules and its index", async () => {
      assert.deepEqual(await scanInside({ ".gitignore": "/p/app/a\nb\n", "p/.gitignore": "!/app/b\n" }), [
        "b",
        "d",
      ]);
    });

    for (const rules of ["*", "/p/", "app", "*\n!*/", "p/app/*"]) {
      it(`is disregarded when ${JSON.stringify(rules)} would leave the whole folder out`, async () => {
        assert.deepEqual(await scanInside({ ".gitignore": rules, "p/app/.gitignore": "a" }), [
          ".gitignore",
          "b",
          "c",
          "d",
        ]);
      });
    }
  });

  it("treats nested repositories as folders with more rules", async () => {
    const scratch = makeScratch({
      ".gitignore": "*.o\n",
      "fe/a.o": "",
      "fe/b.o": "",
      "fe/local": "",
      "be/local": "",
    });
    for (const directory of ["", "fe", "be"]) git(scratch, "init", directory);
    git(scratch, "add b.o", "fe");
    scratch.write({ "fe/.git/info/exclude": "/local\n" });
    assert.deepEqual(await new Scanning(scratch).captured(), [".gitignore", "be/local", "fe/b.o"]);
  });

  it("captures a submodule in an ignored folder, and skips a linked worktree", async () => {
    const scratch = makeScratch({ ".gitignore": "vendor\n", "../lib/a": "", "vendor/other": "" });
    for (const directory of ["", "../lib"]) {
      for (const command of ["init", "add .", "commit -m one"]) git(scratch, command, directory);
    }
    git(scratch, "-c protocol.file.allow=always submodule add -f ../lib vendor/lib");
    git(scratch, "worktree add tree");
    scratch.write({ "vendor/lib/new": "", "tree/local": "", ".git/info/exclude": "local\n" });
    assert.deepEqual(await new Scanning(scratch).scan({ include: ["tree/local"] }), {
      ".gitignore": "file",
      ".gitmodules": "file",
      tree: "worktree",
      "vendor/lib/a": "file",
      "vendor/lib/new": "file",
      "vendor/other": "ignored",
    });
    assert.deepEqual(await new Scanning(scratch, { folder: scratch.path("tree") }).scan(), {
      ".gitignore": "file",
      local: "ignored",
    });
  });
});
