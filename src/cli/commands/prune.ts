import { Option } from "commander";
import {
  describePrune,
  describeReasons,
  describeVersions,
  PRUNED_VERSIONS,
} from "../../model/wording/storage";
import { formatAge, titleOf } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import { fields, section } from "../text/layout";
import { abridged, styled } from "../text/line";
import { warningLines } from "../text/session";

const MAX_FILES_LISTED = 20;

export const prune: CommandDefinition<[], WriteOptions & { ifDue?: boolean }> = {
  name: "prune",
  summary: "remove checkpoints that are past the retention limits, and free space",
  json: "{applied, removed: ids, reasons, examples, versions: [{path, count, bytes}], transcripts, freedBytes, sizeBytes, warnings}",
  details:
    "Checkpoints that you saved or pinned are never removed, and no file in the folder changes.\n" +
    "The limits are the retention keys of `checkpoint config`.",
  options: [DRY_RUN, new Option("--if-due", "do nothing unless a clean-up is due").hideHelp()],
  async run(invocation, _, { dryRun, ifDue }) {
    const pruned = await invocation.call("prune", { dryRun, ifDue });
    const { removed, examples, warnings } = pruned;
    const heading = examples.length < removed.length ? `The newest ${examples.length}:` : "Checkpoints:";
    const text = [
      ...warningLines(warnings),
      describePrune(pruned),
      ...fields({ Why: describeReasons(pruned) }),
      ...section(heading, examples.toReversed(), (each) => [
        styled("cyan", each.shortId),
        each.type,
        formatAge(each.createdAt),
        abridged(titleOf(each)),
      ]),
      ...section(PRUNED_VERSIONS, describeVersions(pruned, MAX_FILES_LISTED), (line) => [line]),
    ];
    return { json: pruned, text };
  },
};
