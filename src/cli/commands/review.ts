import { Option } from "commander";
import type { InputOf } from "../../model/operations";
import { Scope } from "../../model/paths";
import { plural } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import { repeated } from "../input/option-values";
import type { Invocation } from "../invocation";
import { commentLines } from "../text/comments";
import { countWaiting, reviewLines } from "../text/review";
import { comment, uncomment } from "./comment";

interface ChoiceOptions {
  hunk?: string[];
  turn?: string;
}

const CHOICE = [
  new Option("--hunk <ID>", "only this hunk; repeat it for several").argParser(repeated),
  new Option("--turn <REF>", "only this turn's changes"),
];

async function choiceOf(
  invocation: Invocation,
  operands: string[],
  { hunk, turn }: ChoiceOptions,
): Promise<Pick<InputOf<"keepChanges">, "hunks" | "paths" | "turn">> {
  return { hunks: hunk?.map((id) => id.trim().toLowerCase()), paths: await invocation.paths(operands), turn };
}

const keep: CommandDefinition<string[], ChoiceOptions> = {
  name: "keep",
  operands: "[PATH...]",
  usage: "[options] [-- PATH...]",
  summary: "accept changes that wait; with no choice, all of them",
  json: "review",
  details: "It writes no file.",
  options: CHOICE,
  async run(invocation, operands, options) {
    const choice = await choiceOf(invocation, operands, options);
    const left = await invocation.call("keepChanges", { ...choice, withPatches: invocation.options.json });
    const commit = `Kept in ${plural(left.kept.length, "file")}, to commit with: ${invocation.spell("commit")}`;
    return { json: left, text: [countWaiting(left), ...(left.kept.length > 0 ? [commit] : [])] };
  },
};

const undo: CommandDefinition<string[], ChoiceOptions & WriteOptions> = {
  name: "undo",
  operands: "[PATH...]",
  usage: "[options] [-- PATH...]",
  summary: "take back changes that wait; with no choice, all of them",
  json: "outcome",
  details: "Your own edits stay, and so does what you have kept.",
  options: [...CHOICE, DRY_RUN],
  async run(invocation, operands, options) {
    const choice = await choiceOf(invocation, operands, options);
    const isAll = operands.length === 0 && !options.hunk && options.turn === undefined;
    const subject = isAll ? "all that waited for review" : "the chosen changes";
    return writeFolder(invocation, options, {
      wording: { kind: "revert-pending", subject: () => subject },
      async call(stage) {
        // An agent may add more while the plan is being read, and that was not agreed to.
        if (stage.stage === "preview" && !options.hunk) {
          const { files } = await invocation.call("review", { withPatches: false });
          const scope = new Scope(choice.paths);
          choice.hunks = files
            .filter(({ path, from = path }) => scope.contains(path) || scope.contains(from))
            .flatMap(({ hunks }) => hunks.map(({ id }) => id));
        }
        return invocation.call("undoChanges", { ...choice, ...stage });
      },
    });
  },
};

export const review: CommandDefinition<[], { stat?: boolean }> = {
  name: "review",
  summary: "show the agents' changes that are neither kept, undone nor committed",
  json: "review",
  details:
    "Examples:\n  checkpoint review keep --hunk 3f9a1c04be72\n  checkpoint review undo -- src/cart.ts\n  checkpoint commit",
  options: [new Option("--stat", "list the files without their hunks")],
  subcommands: [keep, undo, comment, uncomment],
  async run(invocation, _operands, { stat }) {
    const found = await invocation.call("review", { withPatches: !stat || invocation.options.json });
    const comments = await invocation.call("comments", {});
    const lines = reviewLines(found, { withHunks: !stat, spell: invocation.spell });
    const notes = comments.flatMap((each) => [...commentLines(each), ""]);
    return { json: { ...found, comments }, text: [...notes, ...lines] };
  },
};
