import { Option } from "commander";
import { CHECKPOINT_TYPES, type CheckpointType } from "../../model/checkpoint";
import { plural } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { positiveInteger, someOf } from "../input/option-values";
import type { Invocation } from "../invocation";
import { checkpointTable } from "../text/checkpoint-table";
import { styled, type Line } from "../text/line";

const PAGE = 30;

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
}

export const list: CommandDefinition<[], ListOptions> = {
  name: "list",
  summary: "list checkpoints, newest first",
  json: "checkpoint[]",
  options: [
    new Option("--thread <NAME>", "of this thread instead of the current one"),
    new Option("--all", "of every thread").conflicts("thread"),
    new Option("--inherited", "go on past the point where the thread was forked").conflicts("all"),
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
  async run(invocation, _operands, { type: types, path, limit, ...filters }) {
    const paged = limit === undefined && !invocation.options.json;
    const found = await invocation.call("list", {
      ...filters,
      types,
      path: path === undefined ? undefined : await invocation.path(path),
      limit: paged ? PAGE + 1 : limit,
    });
    if (invocation.options.json) return { json: found, text: [] };
    const graphs = filters.all || filters.thread !== undefined ? [] : await graphNote(invocation);
    if (found.length === 0) {
      const filtered = types !== undefined || path !== undefined || Object.keys(filters).length > 0;
      return {
        json: found,
        text: [
          filtered
            ? "No checkpoints match."
            : `No checkpoints yet. Make one with: ${invocation.spell("save")}`,
          ...graphs,
        ],
      };
    }

    const text = checkpointTable(paged ? found.slice(0, PAGE) : found, {
      withThread: Boolean(filters.all ?? filters.inherited),
      room: invocation.stdout.columns,
    });
    if (paged && found.length > PAGE) {
      text.push(
        styled("dim", `There are older ones: add --before ${found[PAGE - 1]?.shortId}, or --limit N.`),
      );
    }
    return { json: found, text: [...text, ...graphs] };
  },
};

async function graphNote(invocation: Invocation): Promise<Line[]> {
  const { graphThreadCount: count } = await invocation.call("overview", {});
  return count > 0 ? [styled("dim", `Add --all to see the steps of ${plural(count, "graph thread")}.`)] : [];
}
