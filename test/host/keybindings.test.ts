import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import * as vscode from "vscode";

interface Binding {
  key: string;
  command: string;
  when?: string;
}

const platform = process.env.CHECKPOINT_TEST_KEYBOARD ?? process.platform;

/** The editor under test does not load all of its built-in extensions. */
function builtInBindings(): Binding[] {
  const folder = join(vscode.env.appRoot, "extensions");
  const variant = { darwin: "mac", win32: "win" }[platform] ?? "linux";
  return readdirSync(folder)
    .map((name) => join(folder, name, "package.json"))
    .filter((path) => existsSync(path))
    .flatMap((path) => JSON.parse(readFileSync(path, "utf8")).contributes?.keybindings ?? [])
    .map((binding) => ({ ...binding, key: (binding[variant] ?? binding.key ?? "").toLowerCase() }));
}

const firstStroke = ({ key }: Binding) => key.split(" ")[0];

/** VS Code prints a `when` clause as alternatives, each a list of terms. */
function alternativesOf({ when }: Binding) {
  return (when ?? "").split(" || ").map((alternative) => alternative.split(" && "));
}

function canBothApply(one: Binding, other: Binding) {
  const denies = (a: string, b: string) =>
    a === `!${b}` || (a.includes(" != ") && a.replace("!=", "==") === b);
  return alternativesOf(one).some((these) =>
    alternativesOf(other).some(
      (those) => !these.some((a) => those.some((b) => denies(a, b) || denies(b, a))),
    ),
  );
}

describe("the keybindings, among the editor's defaults", () => {
  let ours: Binding[];
  let theirs: Binding[];

  before(async () => {
    const uri = vscode.Uri.parse("vscode://defaultsettings/keybindings.json");
    const all: Binding[] = parse((await vscode.workspace.openTextDocument(uri)).getText());
    const isOurs = ({ command }: Binding) => command.startsWith("checkpoint.");
    // The tab of a commit's message has git's own key for committing, which applies nowhere else.
    ours = all.filter((binding) => isOurs(binding) && !binding.when?.includes("== 'checkpoint-commit'"));
    theirs = [...all.filter((binding) => !isOurs(binding)), ...builtInBindings()];
  });

  it("are for Save, Restore, Undo Restore and the review, with no Alt, which AltGr and Option type with", () => {
    const prefix = platform === "darwin" ? "cmd+k" : "ctrl+k";
    assert.deepEqual(Object.fromEntries(ours.map(({ command, key }) => [command, key])), {
      "checkpoint.save": `${prefix} shift+s`,
      "checkpoint.restore": `${prefix} shift+r`,
      "checkpoint.undoRestore": `${prefix} shift+z`,
      "checkpoint.nextChange": `${prefix} shift+j`,
      "checkpoint.previousChange": `${prefix} shift+p`,
      "checkpoint.keepChange": `${prefix} shift+k`,
      "checkpoint.undoChange": `${prefix} shift+u`,
      "checkpoint.addComment": `${prefix} shift+c`,
    });
  });

  it("use no chord that is taken", () => {
    assert.deepEqual(
      theirs.filter(({ key }) => ours.some((binding) => binding.key === key)),
      [],
    );
  });

  it("start with a stroke that starts chords everywhere already, so a shell loses no key", () => {
    const prefixes = theirs.filter(({ key, when }) => key.includes(" ") && !when).map(firstStroke);
    for (const binding of ours) assert.ok(prefixes.includes(firstStroke(binding)), binding.key);
  });

  it("stand aside wherever that stroke is a whole shortcut", () => {
    const hidden = theirs.filter((other) =>
      ours.some((binding) => firstStroke(binding) === other.key && canBothApply(binding, other)),
    );
    assert.deepEqual(hidden, []);
  });
});
