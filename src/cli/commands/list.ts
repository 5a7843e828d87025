import { Option } from "commander";
import { CHECKPOINT_TYPES, type CheckpointType } from "../../model/checkpoint";
import { isFolded } from "../../model/history-rows";
import { plural } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { positiveInteger, someOf } from "../input/option-values";
import type { Invocation } from "../invocation";
import { checkpointTable, rowTable } from "../text/checkpoint-table";
import { styled, type Line } from "../text/line";

const PAGE = 30;
const OTHERS_SHOWN = 10;

interface ListOptions {
  thread?: string;
  all?: boolean;
  inherited?: boolean;
  type?: CheckpointType[];
  phase?: string;
  session?: string;
  branch?: string;
  search?: string;
  path?: string;
  limit?: number;
  before?: string;
  steps?: boolean;
}

export const list: CommandDefinition<[], ListOptions> = {
  name: "list",
  summary: "list the history, newest first: as text, one row for each turn",
  json: "checkpoint[]",
  options: [
    new Option("--thread <NAME>", "of this thread instead of the current one"),
    new Option("--all", "of every thread").conflicts("thread"),
    new Option("--inherited", "go on past the point where the thread was forked").conflicts("all"),
    new Option("--steps", "every checkpoint on its own row, as with --type, --search, --path and --json"),
    new Option("--type <TYPES>", `of these types: ${CHECKPOINT_TYPES.join(", ")}`).argParser(
      someOf(CHECKPOINT_TYPES),
    ),
    new Option("--phase <NAME>", "taken in this phase"),
    new Option("--session <ID>", "of this agent session"),
    new Option("--branch <NAME>", "taken on this git branch"),
    new Option("--search <TEXT>", "that mention this text"),
    new Option("--path <PATH>", "that changed this file or folder"),
    new Option("--limit <N>", `at most this many (default: ${PAGE} as text, all as JSON)`).argParser(
      positiveInteger,
    ),
    new Option("--before <REF>", "older than this checkpoint"),
  ],
  async run(invocation, _operands, { type: types, path: typed, steps, limit, ...filters }) {
    const path = typed === undefined ? undefined : await invocation.path(typed);
    if (invocation.options.json)
      return { json: await invocation.call("list", { ...filters, types, path, limit }), text: [] };

    const layout = { withThread: Boolean(filters.all ?? filters.inherited), room: invocation.stdout.columns };
    const { search, ...ofRows } = filters;
    const text: Line[] = [];
    const others: Line[] = [];
    let next: string | undefined;
    // What these filters match is often only a part of its turn.
    if (steps || types !== undefined || path !== undefined || search !== undefined) {
      const found = await invocation.call("list", { ...filters, types, path, limit: limit ?? PAGE + 1 });
      if (found.length > 0) text.push(...checkpointTable(found.slice(0, limit ?? PAGE), layout));
      if (found.length > PAGE) next = found[PAGE - 1]?.shortId;
    } else {
      // A filter asks for what matches, whichever branch it is on.
      const isPlain = Object.keys(ofRows).every((name) => name === "before" || name === "inherited");
      const page = await invocation.call("rows", {
        ...ofRows,
        work: isPlain ? "own" : undefined,
        limit: limit ?? PAGE,
      });
      if (page.rows.length > 0)
        text.push(...rowTable(page.rows, { ...layout, withBranch: page.hasBranches }));
      if (page.hasOthers) {
        const room =
          filters.before !== undefined ? 0 : limit === undefined ? OTHERS_SHOWN : limit - page.rows.length;
        const rest = room > 0 && (await invocation.call("rows", { ...ofRows, work: "others", limit: room }));
        if (rest)
          others.push("", "On other branches:", ...rowTable(rest.rows, { ...layout, withBranch: true }));
        if (!rest || rest.next !== null)
          others.push(styled("dim", "There is more on other branches: add --branch NAME, or --all."));
      }
      if (page.rows.some(isFolded)) text.push(styled("dim", "Add --steps to see every checkpoint."));
      const { first } = page.rows.at(-1) ?? {};
      next = page.next === first?.id ? first.shortId : (page.next ?? undefined);
    }
    if (text.length + others.length === 0) {
      const filtered = types !== undefined || path !== undefined || Object.keys(filters).length > 0;
      text.push(
        filtered ? "No checkpoints match." : `No checkpoints yet. Make one with: ${invocation.spell("save")}`,
      );
    }
    if (next !== undefined && limit === undefined)
      text.push(styled("dim", `There are older ones: add --before ${next}, or --limit N.`));
    const graphs = filters.all || filters.thread !== undefined ? [] : await graphNote(invocation);
    return { json: null, text: [...text, ...others, ...graphs] };
  },
};

async function graphNote(invocation: Invocation): Promise<Line[]> {
  const { graphThreadCount: count } = await invocation.call("overview", {});
  return count > 0 ? [styled("dim", `Add --all to see the steps of ${plural(count, "graph thread")}.`)] : [];
}
