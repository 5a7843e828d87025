import { Option } from "commander";
import { hasCode } from "../../model/errors";
import type { SearchHit, SearchResult } from "../../model/search";
import { describeUnsearched, factsOfHit, placeOfHit, turnOfHit } from "../../model/wording/search";
import type { CommandDefinition } from "../command";
import { positiveInteger } from "../input/option-values";
import type { Invocation } from "../invocation";
import { EXIT } from "../report";
import { fields } from "../text/layout";
import { abridged, styled, verbatim, type Line } from "../text/line";

const PAGE = 30;

interface Options {
  path?: string;
  ignored?: boolean;
  all?: boolean;
  limit?: number;
}

export const search: CommandDefinition<[text: string], Options> = {
  name: "search",
  operands: "<TEXT>",
  summary: "find a text in every stored version and conversation",
  json: "[{kind: file or conversation, checkpoint, path, text, line, turn, at, isRepeat}]",
  details:
    "TEXT is literal. Letter case counts only if it has a capital.\nPut -- before one that starts with a dash.",
  options: [
    new Option("--path <PATH>", "only in this file or folder, and in no conversation"),
    new Option("--ignored", "in ignored files too"),
    new Option("--all", "also older versions with the same matching lines, as with --json"),
    new Option("--limit <N>", `at most this many (default: ${PAGE} as text, all as JSON)`).argParser(
      positiveInteger,
    ),
  ],
  async run(invocation, [text], { path: given, ignored, all = false, limit }) {
    const { json } = invocation.options;
    const path = given === undefined ? undefined : await invocation.path(given);
    const input = { text, path, ignored, repeats: all || json, limit: limit ?? (json ? undefined : PAGE) };
    const printer = new HitPrinter(invocation);
    const result = await invocation
      .call("search", input, json ? {} : { stopOn: printer.stopped.signal, onHits: printer.print })
      .catch(async (error: unknown) => {
        await printer.written;
        if (!invocation.stdout.isClosed || !hasCode(error, "CANCELLED")) throw error;
      });
    if (!result) return { json: undefined, text: [] };
    if (!json) printer.print(result.hits.slice(printer.count));
    await printer.written;
    describeUnsearched(result.unsearched).forEach(invocation.notice);
    const isPartial = result.unsearched.some(({ reason }) => reason === "damaged");
    return {
      json: result.hits,
      text: closingLines(invocation, result, path),
      exitCode: isPartial ? EXIT.partial : EXIT.done,
    };
  },
};

/** Prints hits as they come, and stops the search once nobody reads them. */
class HitPrinter {
  count = 0;
  written = Promise.resolve();
  readonly stopped = new AbortController();

  constructor(private readonly invocation: Invocation) {}

  readonly print = (hits: readonly SearchHit[]): void => {
    const { stdout } = this.invocation;
    this.count += hits.length;
    // Begun at once, or the progress line could get in between.
    this.written = Promise.all([this.written, stdout.writeLines(hits.flatMap(linesOf))]).then(() => {
      if (stdout.isClosed) this.stopped.abort();
    });
    // Whoever awaits `written` gets the error.
    this.written.catch(() => this.stopped.abort());
  };
}

function linesOf(hit: SearchHit): Line[] {
  const facts = [...factsOfHit(hit), turnOfHit(hit)].filter(Boolean).join(" · ");
  return [
    [styled("cyan", hit.shortId), "  ", styled("bold", placeOfHit(hit)), "  ", abridged(facts)],
    ["    ", verbatim(hit.text)],
  ];
}

function closingLines(
  invocation: Invocation,
  { hits, isCut, leftOutIgnored }: SearchResult,
  path?: string,
): Line[] {
  if (hits.length === 0)
    return [
      path ? `Nothing was found at or under "${path}".` : "Nothing was found.",
      ...(leftOutIgnored ? ["To search ignored files too, add --ignored."] : []),
    ];
  const files = hits.filter((hit) => hit.kind === "file");
  const file = files.find(({ isCurrent }) => !isCurrent) ?? files[0];
  const said = hits.find(({ kind, turn }) => kind === "conversation" && turn);
  return [
    ...(isCut ? [styled("dim", "There may be older ones: raise --limit.")] : []),
    "",
    ...fields({
      Read: file ? invocation.spell("cat", file.shortId, { path: file.path }) : null,
      Restore:
        file && !file.worktree ? invocation.spell("restore", file.shortId, "--", { path: file.path }) : null,
      Pick: file?.worktree ? invocation.spell("worktrees", "pick", file.worktree) : null,
      Conversation: said ? invocation.spell("transcript", said.shortId, "--turn") : null,
    }),
  ];
}
