import { WRITES } from "../../model/writes";
import type { TrackedFolder } from "../folders/tracked-folder";
import { quote } from "../ui/plain-text";
import { runCommand } from "../ui/run-command";
import { confirmListing } from "../writes/confirm";
import type { Write, Writer } from "../writes/writer";
import type { PageWrite } from "./shown-review";

const COMMANDS = { checkpoint: "revert", turn: "undoTurn", rewind: "rewind" };

/** The page's writes are previewed, made safe and reported like any other. */
export async function writeFromPage(
  writer: Writer,
  folder: TrackedFolder,
  write: PageWrite,
): Promise<unknown> {
  if (write.kind !== "restore" && write.kind !== "applyChange")
    return runCommand(COMMANDS[write.kind], { folder: folder.key, ref: write.ref });
  const call: Write["call"] = (input, options) =>
    write.kind === "restore"
      ? folder.call("restore", { ...write.input, ...input }, options)
      : folder.call("applyChange", { ...write.input, ...input }, options);
  const { verb, done } = WRITES[write.direction];
  const subject = subjectOf(write);
  return writer.run([{ folder, call }], {
    done: () => `${done} ${subject}`,
    isFilesOnly: true,
    confirm: confirmListing({
      question: `${verb} ${subject}?`,
      button: verb,
      notes: write.kind === "restore" ? ["The whole file is replaced."] : [],
      ifNothing: `There is no need to ${verb.toLowerCase()} ${subject}: the folder would stay as it is.`,
    }),
    isUnattended: false,
  });
}

function subjectOf(write: Extract<PageWrite, { input: unknown }>): string {
  if (write.kind === "restore") return `${write.path} to its version in ${quote(write.version)}`;
  const { path, hunk } = write.input;
  return hunk ? `the hunk at line ${hunk.afterStart + 1} of ${path}` : `the changes to ${path}`;
}
