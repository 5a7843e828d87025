import { existsSync } from "node:fs";
import { Option } from "commander";
import type { Change } from "../../model/checkpoint";
import type { LineCounts } from "../../model/diff-results";
import { CheckpointError, hasCode } from "../../model/errors";
import type { Side } from "../../model/operations";
import { isContent } from "../../model/tree";
import type { Turn } from "../../model/turns";
import { formatCount, nameSome, plural } from "../../model/wording";
import { hintAtBranches } from "../branch-hint";
import type { CommandDefinition } from "../command";
import { exitCodeAfterSkipping } from "../report";
import { usageError } from "../failure";
import type { Channel } from "../terminal/channel";
import { table } from "../text/layout";
import { styled, type Line } from "../text/line";
import { readablePatch } from "../text/patch";
import { nameOf, skippedLines } from "../text/paths";
import { warningLine } from "../text/session";

const UNSAVED_HEADING = "Unsaved text in the editor:";

export const DIFF_FORMS = [
  new Option("--ignored", "also show the text of ignored files, which are otherwise only named"),
  new Option("--stat", "count each file's added and removed lines instead"),
];

export const diff: CommandDefinition<string[], { stat?: boolean; turn?: string; ignored?: boolean }> = {
  name: "diff",
  operands: "[REF...]",
  usage: "[options] [REF [REF] | --turn REF] [-- PATH...]",
  summary: "compare two checkpoints, or one with the folder",
  json: "{changes, skipped}, and unsaved if such text differs; --stat adds lines",
  details:
    "With no REF, the newest checkpoint is compared with the folder.\nSent to a file or a pipe, the text is a patch that `git apply` accepts.",
  options: [
    new Option("--turn <REF>", "only what the agent changed in the turn that this names"),
    ...DIFF_FORMS,
  ],
  async run(invocation, operands, { stat, turn, ignored }) {
    const { stdout, stderr, options } = invocation;
    const refs = invocation.beforeDashes(operands);
    const sides = turn === undefined ? sidesOf(refs) : sidesOfTurn(turn, refs);
    const paths = await invocation.paths(invocation.afterDashes);
    await hintAtBranches(invocation, refs);
    const result = await invocation
      .call(stat || options.json ? "compare" : "patch", { ...sides, paths, ignored, withUnsaved: "public" })
      .catch((error: unknown) => {
        throw withPathHint(error, refs);
      });
    const { changes, skipped } = result;
    const report = {
      json: { ...apart(changes), skipped },
      text: [],
      exitCode: exitCodeAfterSkipping(skipped),
    };
    if (!options.json) {
      const [described] = turn === undefined ? [] : await invocation.call("turns", { refs: [turn] });
      await stderr.writeLines([...skippedLines(skipped), ...(described ? doubtLines(described) : [])]);
    }

    if (stat) {
      const files = changes.filter(({ before, after }) => isContent(before) || isContent(after));
      const lines = await invocation.call("countLines", {
        ...sides,
        files: files.map(({ path, from, unsaved }) => ({ path, from, unsaved })),
      });
      return {
        ...report,
        json: {
          ...report.json,
          lines: lines.map((count, at) => ({ ...count, unsaved: files[at]?.unsaved })),
        },
        text: statLines(files, lines),
      };
    }
    if (!("bytes" in result) || changes.length === 0) return report;
    const { bytes, unsavedPatch } = result;
    await writePatch(stdout, bytes);
    if (unsavedPatch === "") return report;
    await (stdout.isTerminal
      ? stdout.writeLines([styled("yellow", UNSAVED_HEADING), ...readablePatch(Buffer.from(unsavedPatch))])
      : stdout.write(commentedOut(`${UNSAVED_HEADING}\n${unsavedPatch}`)));
    return report;
  },
};

export function writePatch(stdout: Channel, bytes: Uint8Array): Promise<void> {
  return stdout.isTerminal ? stdout.writeLines(readablePatch(bytes)) : stdout.write(bytes);
}

/** `changes` is always what differs on disk. */
function apart(all: Change[]): { changes: Change[]; unsaved?: Change[] } {
  const unsaved = all.filter((change) => change.unsaved);
  return { changes: all.filter((change) => !change.unsaved), ...(unsaved.length > 0 && { unsaved }) };
}

/** `git apply` passes over these lines, which would not apply to the files. */
function commentedOut(text: string): Buffer {
  return Buffer.from(text.replace(/[^\n]*\n/g, "# $&"));
}

function sidesOf([from = "latest", to, extra]: string[]): { from: Side; to: Side } {
  if (extra !== undefined) {
    throw usageError(
      `At most two checkpoints can be compared, and "${extra}" is a third.`,
      "Put -- before paths, and quotes around a label or a time that has spaces.",
    );
  }
  return {
    from: { kind: "checkpoint", ref: from },
    to: to === undefined ? { kind: "folder" } : { kind: "checkpoint", ref: to },
  };
}

function sidesOfTurn(ref: string, [extra]: string[]): { from: Side; to: Side } {
  if (extra !== undefined)
    throw usageError(
      `"${extra}" is one too many: --turn already says what to compare.`,
      "Paths go after --.",
    );
  return { from: { kind: "beforeTurn", ref }, to: { kind: "afterTurn", ref } };
}

function doubtLines({ unsure, isInferred }: Turn): Line[] {
  return [
    isInferred && "No tool call was reported for some of this. The agent was the only one at work.",
    unsure.length > 0 && `The agent may also have made a change in ${nameSome(unsure)} that is not shown.`,
  ].flatMap((text) => (text ? [warningLine(text)] : []));
}

/** Git takes a path without the `--`, so people will try that. */
function withPathHint(error: unknown, refs: string[]): unknown {
  if (!hasCode(error, "UNKNOWN_REF") || !refs.some((ref) => existsSync(ref))) return error;
  return new CheckpointError(error.code, error.message, "If that is a path, put -- before it.");
}

export function statLines(files: Change[], counts: LineCounts[]): Line[] {
  const rows = files.map((change, at) => {
    const { added = null, removed = null } = counts[at] ?? {};
    if (added === null || removed === null) return [nameOf(change), styled("dim", "binary or too large")];
    return [
      nameOf(change),
      styled("green", `+${formatCount(added)}`),
      styled("red", `-${formatCount(removed)}`),
    ];
  });
  const total = (key: "added" | "removed"): number =>
    counts.reduce((sum, count) => sum + (count[key] ?? 0), 0);
  return [
    ...table(rows),
    `${plural(new Set(files.map(({ path }) => path)).size, "file")} changed, ${plural(total("added"), "line")} added, ${formatCount(total("removed"))} removed`,
  ];
}
