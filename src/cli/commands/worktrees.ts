import { isAbsolute, relative } from "node:path";
import { Option } from "commander";
import { explain } from "../../model/errors";
import { clip, formatCount } from "../../model/wording";
import { spellCommand, withCommands, type Spell } from "../../model/wording/remedy-commands";
import { agentOfWorktree, branchOfWorktree, OUTDATED_CHECK } from "../../model/wording/worktrees";
import type { Worktree } from "../../model/worktrees";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { worktreeNamed } from "../input/worktree-name";
import type { Invocation } from "../invocation";
import { exitCodeAfterSkipping, type Report } from "../report";
import { checkResult } from "../text/check";
import { listing } from "../text/layout";
import { abridged, styled, type Span } from "../text/line";
import { skippedLines } from "../text/paths";
import { warningLine } from "../text/session";
import { DIFF_FORMS, statLines, writePatch } from "./diff";
import { pickWorktree } from "./worktree-pick";
import { recoverWorktree } from "./worktree-recover";

const diff: CommandDefinition<string[], { stat?: boolean; ignored?: boolean; base?: boolean }> = {
  name: "diff",
  operands: "[FOLDER...]",
  usage: "[options] FOLDER [FOLDER] [-- PATH...]",
  summary: "compare two worktrees, or one with this folder",
  json: "{changes, skipped}; --stat adds lines",
  details:
    "A FOLDER is a worktree's path, its branch or its folder's name. A removed one is\ncompared as it was last saved.",
  options: [
    new Option("--base", "show one worktree's own work, since it parted from the main checkout"),
    ...DIFF_FORMS,
  ],
  async run(invocation, operands, { stat, ignored, base }) {
    const { json } = invocation.options;
    const names = invocation.beforeDashes(operands);
    const [first, second] = names;
    const extra = names[base ? 1 : 2];
    if (first === undefined)
      throw usageError("No worktree is named.", `\`${invocation.spell("worktrees")}\` lists them.`);
    if (extra !== undefined)
      throw usageError(
        `"${extra}" is one too many: ${base ? "--base takes one worktree" : "at most two can be compared"}.`,
        "Put -- before paths.",
      );
    const one = await worktreeNamed(invocation, first);
    const other =
      second === undefined ? await invocation.realFolder() : await worktreeNamed(invocation, second);
    const { changes, skipped, lines, patch } = await invocation.call("compareWorktrees", {
      ...(base ? { from: null, to: one } : { from: one, to: other }),
      paths: await invocation.paths(invocation.afterDashes),
      ignored,
      with: stat ? "lines" : json ? undefined : "patch",
    });
    if (!json) await invocation.stderr.writeLines(skippedLines(skipped));
    if (patch && changes.length > 0) await writePatch(invocation.stdout, patch);
    return {
      json: { changes, skipped, lines },
      text: lines ? statLines(changes, lines) : [],
      exitCode: exitCodeAfterSkipping(skipped),
    };
  },
};

export const worktrees: CommandDefinition<[]> = {
  name: "worktrees",
  summary: "list the repository's worktrees, with each one's work",
  json: "worktree[]",
  details: "FILES counts what each has changed, committed or not, since it parted from the\nmain checkout.",
  subcommands: [
    { name: "list", summary: "list them, as with no command", run: list },
    diff,
    pickWorktree,
    recoverWorktree,
  ],
  otherwise: "Git itself adds and removes them: `git worktree add`, `git worktree remove`.",
  run: list,
};

async function list(invocation: Invocation): Promise<Report> {
  const all = await invocation.call("worktrees", {});
  if (all.length === 0)
    return { json: all, text: ["This folder is not in a git repository, so it has no worktrees."] };
  const start = invocation.options.C === undefined ? process.cwd() : invocation.folder;
  // As it can be typed again.
  const nameOf = ({ folder }: { folder: string }): string => {
    const way = relative(start, folder) || ".";
    return isAbsolute(way) || way.length > folder.length ? folder : way;
  };
  const removed = all.filter(({ exists }) => !exists);
  const text = [
    ...listing(
      ["  FOLDER", "BRANCH", "AGENT", "FILES", "CHECK", "PROMPT"],
      all.map((each) => rowOf(each, nameOf(each))),
    ),
    ...all.flatMap(({ folder, error }) => {
      // Its way out is to be taken in that worktree.
      const spell: Spell = (...words) => spellCommand(["-C", folder, ...words]);
      return error ? [warningLine(`${nameOf({ folder })}: ${withCommands(explain(error), spell)}`)] : [];
    }),
    ...(removed[0]
      ? [
          `To bring ${removed.length > 1 ? "a removed one" : "it"} back: ${invocation.spell("worktrees", "recover", removed.length > 1 ? "FOLDER" : nameOf(removed[0]))}`,
        ]
      : []),
  ];
  return { json: all, text };
}

function rowOf(worktree: Worktree, name: string): Span[] {
  const { isCurrent, exists, isWorking, changes, check, outdatedCheck, prompt, error } = worktree;
  const agent = agentOfWorktree(worktree) ?? "-";
  return [
    styled(exists ? "cyan" : "dim", `${isCurrent ? "*" : " "} ${name}${exists ? "" : " (removed)"}`),
    branchOfWorktree(worktree) ?? "-",
    isWorking ? styled("yellow", agent) : agent,
    error ? "?" : formatCount(changes.length),
    outdatedCheck ? styled("dim", OUTDATED_CHECK) : checkResult(check),
    abridged(clip(prompt ?? "-", 200)),
  ];
}
