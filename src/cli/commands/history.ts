import { Option } from "commander";
import { formatAge, titleOf } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { positiveInteger } from "../input/option-values";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { fields, table } from "../text/layout";
import { styled, type Line, type Span } from "../text/line";
import { describeChange, nameActor } from "../text/paths";

const PAGE = 30;

export const history: CommandDefinition<[path?: string], { deleted?: boolean; limit?: number }> = {
  name: "history",
  operands: "[PATH]",
  usage: "[options] (PATH | --deleted)",
  summary: "list the versions of a file, or the files that were deleted",
  options: [
    new Option("--deleted", "list the files that were deleted and have not come back"),
    new Option("--limit <N>", `at most this many (default: ${PAGE} as text, all as JSON)`).argParser(
      positiveInteger,
    ),
  ],
  async run(invocation, [path], { deleted = false, limit }) {
    if (deleted === (path !== undefined))
      throw usageError("Give either a path or --deleted.", "For example: checkpoint history src/app.ts");
    const most = limit ?? (invocation.options.json ? Number.MAX_SAFE_INTEGER - 1 : PAGE);
    return path === undefined
      ? deletedFiles(invocation, most)
      : versionsOf(invocation, await invocation.path(path), most);
  },
};

async function versionsOf(invocation: Invocation, path: string, most: number): Promise<Report> {
  const versions = await invocation.call("fileHistory", { path, limit: most + 1 });
  const [newest] = versions;
  if (!newest) {
    const hint = `For a folder: ${invocation.spellWords(["list", "--path", path || "."])}`;
    return { json: [], text: [`No checkpoint changed a file called "${path || "."}". ${hint}`] };
  }
  const rows = versions.map(({ checkpoint, change }) => [
    styled("cyan", checkpoint.shortId),
    formatAge(checkpoint.createdAt),
    change.actor ? nameActor(change.actor) : "-",
    ...describeChange(change),
    titleOf(checkpoint),
  ]);
  const isGone = newest.change.kind === "deleted" || newest.change.path !== path;
  const ref = isGone ? `${newest.checkpoint.shortId}~1` : "ID";
  return {
    json: versions.slice(0, most),
    text: [
      ...page(["ID", "CREATED", "BY", "CHANGE", "PATH", "LABEL"], rows, most),
      "",
      ...fields({
        Read: invocation.spell("cat", ref, path),
        Restore: invocation.spellWords(["restore", ref, "--", path]),
      }),
    ],
  };
}

async function deletedFiles(invocation: Invocation, most: number): Promise<Report> {
  const files = await invocation.call("deletedFiles", { limit: most + 1 });
  const rows = files.map(({ path, at }) => [formatAge(at), path]);
  const hint = styled("dim", "`checkpoint history PATH` gives the command that brings one back.");
  return {
    json: files.slice(0, most),
    text: files.length > 0 ? [...page(["DELETED", "PATH"], rows, most), hint] : ["No deleted files."],
  };
}

function page(headings: string[], rows: Span[][], most: number): Line[] {
  return [
    ...table([headings.map((heading) => styled("dim", heading)), ...rows.slice(0, most)]),
    ...(rows.length > most ? [styled("dim", "There are older ones: raise --limit.")] : []),
  ];
}
