import { Option } from "commander";
import { nameOfActor } from "../../model/agents";
import { hasCode } from "../../model/errors";
import { GONE_WORDS, type FileVersionEntry } from "../../model/travel";
import { formatAge } from "../../model/wording";
import { nameOfBranch } from "../../model/wording/branches";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { lineRange, positiveInteger, type LineRange } from "../input/option-values";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { fields, listing } from "../text/layout";
import { abridged, styled, type Line, type Span } from "../text/line";
import { describeChange } from "../text/paths";
import { titleOfWork } from "../text/session";

const PAGE = 30;

interface Options {
  deleted?: boolean;
  lines?: LineRange;
  limit?: number;
}

export const history: CommandDefinition<[path?: string], Options> = {
  name: "history",
  operands: "[PATH]",
  usage: "[options] (PATH | --deleted)",
  summary: "list the versions of a file, or the files that were deleted",
  json: "[{checkpoint, change, gone}]; for --deleted, [{path, checkpoint, at}]",
  options: [
    new Option("--deleted", "list the files that were deleted and have not come back"),
    new Option("--lines <FIRST-LAST>", "only the changes that led to these lines")
      .argParser(lineRange)
      .conflicts("deleted"),
    new Option("--limit <N>", `at most this many (default: ${PAGE} as text, all as JSON)`).argParser(
      positiveInteger,
    ),
  ],
  async run(invocation, [path], { deleted = false, lines, limit }) {
    if (deleted === (path !== undefined))
      throw usageError("Give either a path or --deleted.", "For example: checkpoint history src/app.ts");
    const most = limit ?? (invocation.options.json ? Number.MAX_SAFE_INTEGER - 1 : PAGE);
    return path === undefined
      ? deletedFiles(invocation, most)
      : versionsOf(invocation, await invocation.path(path), most, lines);
  },
};

async function versionsOf(
  invocation: Invocation,
  path: string,
  most: number,
  lines?: LineRange,
): Promise<Report> {
  const versions = lines
    ? await invocation.call("lineHistory", { path, ...lines })
    : await invocation.call("fileHistory", { path, limit: most + 1 });
  if (lines && versions.length === 0) return { json: [], text: ["No checkpoint holds those lines."] };
  if (versions.length === 0) {
    const hint = `For a folder: ${invocation.spell("list", "--path", { path })}`;
    return { json: [], text: [`No checkpoint changed a file called "${path || "."}". ${hint}`] };
  }
  const hasChanged = !invocation.options.json && !lines && (await mayHaveChanged(invocation, path));
  const wasRenamed = versions.some(({ change }) => change.path !== path || change.from !== undefined);
  const hasBranches = new Set(versions.flatMap(({ checkpoint }) => checkpoint.git.branch ?? [])).size > 1;
  const rows = versions.map(({ checkpoint, change, gone }) => [
    styled("cyan", checkpoint.shortId),
    ...(hasBranches ? [nameOfBranch(checkpoint.git) ?? "-"] : []),
    formatAge(checkpoint.createdAt),
    checkpoint.merged ? "(brought in)" : change.actor ? nameOfActor(change.actor) : "-",
    ...describeChange(change).slice(0, wasRenamed ? 2 : 1),
    gone ? styled("dim", `(${GONE_WORDS[gone]})`) : abridged(titleOfWork(checkpoint)),
  ]);
  return {
    json: versions.slice(0, most),
    text: [
      ...page(
        [
          "ID",
          ...(hasBranches ? ["BRANCH"] : []),
          "CREATED",
          "BY",
          "CHANGE",
          ...(wasRenamed ? ["PATH"] : []),
          "LABEL",
        ],
        rows,
        most,
      ),
      "",
      ...(versions.slice(0, most).some(({ checkpoint }) => checkpoint.merged)
        ? [`For the turns whose work a pick or a merge brought in: ${invocation.spell("blame", { path })}`]
        : []),
      ...(lines ? howToSee(invocation, versions) : howToGet(invocation, path, versions, hasChanged)),
    ],
  };
}

/** Since the newest checkpoint. A history is needed most when the folder is gone or that checkpoint is damaged. */
async function mayHaveChanged(invocation: Invocation, path: string): Promise<boolean> {
  const from = { kind: "checkpoint", ref: "latest" } as const;
  try {
    return (
      (await invocation.call("compare", { from, to: { kind: "folder" }, paths: [path] })).changes.length > 0
    );
  } catch (error) {
    if (hasCode(error, "FOLDER_MISSING", "STORE_DAMAGED")) return true;
    throw error;
  }
}

function howToSee(invocation: Invocation, [latest]: FileVersionEntry[]): Line[] {
  if (!latest) return [];
  const { shortId } = latest.checkpoint;
  return [
    `For the last change: ${invocation.spell("diff", `${shortId}~1`, shortId, "--", { path: latest.change.path })}`,
  ];
}

/** Offers the version before the last change. If no checkpoint has that change yet, it is the newest one. */
function howToGet(
  invocation: Invocation,
  path: string,
  versions: FileVersionEntry[],
  hasChangedSince: boolean,
): Line[] {
  const stored = versions.find(({ gone }) => !gone);
  if (!stored) return ["None of these versions is stored any more."];
  const { checkpoint, change } = stored;
  const isLast = stored === versions[0];
  const wasMovedAway = change.path !== path && change.from === path;
  const isBefore =
    !change.after || wasMovedAway || (isLast && !hasChangedSince && change.before !== undefined);
  const ref = isBefore ? `${checkpoint.shortId}~1` : checkpoint.shortId;
  const then = (isBefore && change.from) || change.path;
  return [
    isLast && isBefore
      ? "For the version before the last change:"
      : `For the newest version${isLast ? "" : " that is left"}:`,
    ...fields({
      Read: invocation.spell("cat", ref, { path: then }),
      Restore: invocation.spell("restore", ref, "--", { path }),
    }),
  ];
}

async function deletedFiles(invocation: Invocation, most: number): Promise<Report> {
  const files = await invocation.call("deletedFiles", { limit: most + 1 });
  const rows = files.map(({ path, at, gone }) => [
    formatAge(at),
    gone ? `${path} (${GONE_WORDS[gone]})` : path,
  ]);
  const hint = styled("dim", "`checkpoint history PATH` gives the command that brings one back.");
  return {
    json: files.slice(0, most),
    text: files.length > 0 ? [...page(["DELETED", "PATH"], rows, most), hint] : ["No deleted files."],
  };
}

function page(headings: string[], rows: Span[][], most: number): Line[] {
  return [
    ...listing(headings, rows.slice(0, most)),
    ...(rows.length > most ? [styled("dim", "There are older ones: raise --limit.")] : []),
  ];
}
