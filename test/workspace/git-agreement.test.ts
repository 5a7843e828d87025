import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import fc from "fast-check";
import { type Scratch, useScratch } from "../support/scratch";
import { propertyOptions } from "../support/seeded";
import { git, Scanning } from "./scanning";

const FOLDERS = ["a", "b", "ab", "B", "a b", "é"];
const FILES = [
  "x",
  "X",
  "y.c",
  "x.o",
  ".x",
  "x ",
  " x",
  "#x",
  "!x",
  "*",
  "[x]",
  "x\\",
  "ü",
  "語.c",
  "1",
  "-",
  "...",
  "x\t",
];
// Two forms are left out, where git 2.39 departs from its own manual: it lets the stars of `/a**` cross a
// slash, and under core.ignoreCase it matches an escaped capital letter with nothing.
const GLOBS = ["*", "*", "**", "**", "?", "*.c", "x*", "a*", "*b", "??", "***", "?**", "**b", "?.?", "*.*"];
const CLASSES = [
  "[ab]",
  "[!a]",
  "[^x]",
  "[a-c]",
  "[A-Z]",
  "[]x]",
  "[x-]",
  "[c-a]",
  "[",
  "[[:digit:]]",
  "[[:upper:]]",
  "[\\]x]",
  "[é]*",
];
const ESCAPES = ["\\#x", "\\!x", "\\*", "\\[x]", "x\\ ", "x\\\\", "\\x", "a\\ b", "a\\/x"];

const oneOf = (choices: string[]) => fc.constantFrom(...choices);
const segment = fc.oneof(
  oneOf(FOLDERS),
  oneOf(FILES),
  oneOf(GLOBS),
  oneOf(GLOBS),
  oneOf(CLASSES),
  oneOf(ESCAPES),
);
const line = fc
  .tuple(
    oneOf(["", "", "!"]),
    oneOf(["", "", "/"]),
    fc.oneof(
      segment,
      fc.array(segment, { maxLength: 3 }).map((segments) => segments.join("/")),
    ),
    oneOf(["", "", "", "/", " ", "/  "]),
  )
  .map((parts) => parts.join(""));
const ruleFile = fc
  .tuple(oneOf(["", "\ufeff"]), fc.array(line, { maxLength: 6 }), oneOf(["\n", "\r\n"]), fc.boolean())
  .map(([mark, lines, ending, isEnded]) => mark + lines.join(ending) + (isEnded ? ending : ""));
const path = fc
  .tuple(fc.array(oneOf(FOLDERS), { maxLength: 3 }), oneOf(FILES))
  .map(([folders, file]) => [...folders, file].join("/"));
const RULE_FILES = [
  ".gitignore",
  "a/.gitignore",
  "a/b/.gitignore",
  ".git/info/exclude",
  "../home/.config/git/ignore",
];
const rules = fc.tuple(...RULE_FILES.map(() => ruleFile));

const split = (output: string) =>
  output
    .split("\0")
    .filter((name) => name !== "")
    .sort();

describe("agreement with git on generated trees and rules", function () {
  this.timeout(0);
  const makeScratch = useScratch();

  function lay(scratch: Scratch, paths: string[], ignoreCase: boolean) {
    scratch.remove(...fs.readdirSync(scratch.folder).filter((name) => name !== ".git"));
    fs.rmSync(scratch.path(".git/index"), { force: true });
    scratch.write({ ".git/config": `[core]\nignoreCase = ${ignoreCase}\n` });
    scratch.write(Object.fromEntries(paths.map((name) => [name, ""])));
  }

  it("ignores what git check-ignore does", async () => {
    const scratch = makeScratch();
    git(scratch, "init");
    const paths = ["", "a/", "a/b/", "ab/", "B/a b/", "a/é/b/"].flatMap((folder) =>
      FILES.map((file) => folder + file),
    );
    lay(scratch, paths, false);
    const scanning = new Scanning(scratch);
    const property = fc.asyncProperty(rules, fc.boolean(), async (texts, ignoreCase) => {
      scratch.write({ ".git/config": `[core]\nignoreCase = ${ignoreCase}\n` });
      RULE_FILES.forEach((name, index) => scratch.write({ [name]: texts[index] ?? "" }));
      const options = { cwd: scratch.folder, env: scratch.env, input: paths.join("\0") };
      const answer = spawnSync("git", ["check-ignore", "-z", "--stdin"], options);
      assert.ok(answer.status === 0 || answer.status === 1, String(answer.stderr));
      const captured = new Set(await scanning.captured());
      assert.deepEqual(paths.filter((name) => !captured.has(name)).sort(), split(String(answer.stdout)));
    });
    await fc.assert(property, propertyOptions(150));
  });

  it("captures what git ls-files lists, tracked files included", async () => {
    const scratch = makeScratch();
    git(scratch, "init");
    const tree = fc.array(path, { minLength: 5, maxLength: 25 });
    const property = fc.asyncProperty(tree, rules, fc.nat(5), async (paths, texts, trackedCount) => {
      lay(scratch, paths, false);
      RULE_FILES.forEach((name, index) => scratch.write({ [name]: texts[index] ?? "" }));
      git(scratch, ["update-index", "--add", "--", ...paths.slice(0, trackedCount)]);
      const listed = git(scratch, "ls-files -z --cached --others --exclude-standard");
      assert.deepEqual(await new Scanning(scratch).captured(), split(listed));
    });
    await fc.assert(property, propertyOptions(40));
  });
});
