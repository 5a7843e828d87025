import type { CommandDefinition } from "../../src/cli/command";
import { COMMANDS } from "../../src/cli/commands";
import { assertAll, mentionsOf } from "./mentions";
import { messages } from "./messages";
import { captures, codeSpans, page, pages } from "./pages";

const GLOBAL_FLAGS = ["--json", "--yes", "--help", "--version"];
const definitions = COMMANDS.flatMap(({ commands }) => commands);
const names = definitions.map(({ name }) => name);

/** With those of one subcommand, or else of them all. */
function optionsOf({ options = [], subcommands = [] }: CommandDefinition, subcommand?: string) {
  const named = subcommands.filter(({ name }) => name === subcommand);
  return [...options, ...(named.length > 0 ? named : subcommands).flatMap((each) => each.options ?? [])];
}

/** A command line starts a line, or follows a prompt, a variable, a colon, a column's gap or a backquote. */
const COMMAND_LINE = /(?:^|\$ |=\S+ |: | {2}|`)checkpoint ((?:-C \S+ )?[a-z][^`\n]*)/gm;

const firstWord = (line: string) => /^(?:-C \S+ )?([\w-]*)/.exec(line)[1];

/** Up to where another program's words begin. */
function flagsIn(line: string) {
  const own = line.replace(/"[^"]*"/g, "").split(/ -- | && | \| | # | checkpoint /)[0];
  return captures(own, /(?<![\w-])(--[a-z][\w-]*)/g);
}

function exists(line: string) {
  if (firstWord(line) === "help") return true;
  const definition = definitions.find(({ name }) => name === firstWord(line));
  if (!definition) return false;
  const second = /^(?:-C \S+ )?\S+ ([a-z]+)/.exec(line)?.[1];
  if (second && definition.subcommands?.every(({ name }) => name !== second)) return false;
  const flags = [...optionsOf(definition, second).map(({ long }) => long), ...GLOBAL_FLAGS];
  return flagsIn(line).every((flag) => flags.includes(flag));
}

describe("the command line and its docs", () => {
  const reference = page("docs/reference/cli.md");
  const spans = pages.flatMap(({ path, prose }) => codeSpans(prose).map((text) => ({ path, text })));

  it("has every command and flag that an example uses", () => {
    const blocks = pages.flatMap(({ path, blocks }) => blocks.map((text) => ({ path, text })));
    assertAll(mentionsOf(COMMAND_LINE, [...spans, ...blocks]), exists);
  });

  it("has every flag that the text names", () => {
    assertAll(
      spans.filter(({ text }) => names.includes(firstWord(text))),
      exists,
    );
    const all = [...GLOBAL_FLAGS, ...definitions.flatMap((each) => optionsOf(each)).map(({ long }) => long)];
    const loose = spans.filter(({ path, text }) => path === reference.path && /^--\w/.test(text));
    assertAll(loose, (text) => flagsIn(text).every((flag) => all.includes(flag)));
  });

  it("has every command and flag that a hint or a help text suggests", () => {
    assertAll(mentionsOf(COMMAND_LINE, messages), exists);
  });
});
