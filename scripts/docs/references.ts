// The references of commands, settings and tools. Each page is an introduction, a marker, and what is made here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import manifest from "../../package.json";
import { TOOLS } from "../../src/agents/tools/table";
import type { CommandDefinition } from "../../src/cli/command";
import { COMMANDS } from "../../src/cli/commands";
import { DEFAULT_CONFIG, type Config } from "../../src/model/config";
import { CONFIG_KEYS, formatSetting } from "../../src/model/config-values";
import { root } from "../setup/places.mjs";

const MARKER = "<!-- The rest is written by `npm run docs`, from the declarations. -->";

const code = (text: string): string => `\`${text}\``;
const codes = (names: readonly string[] = []): string => names.map(code).join(", ");
/** Text that was written for a terminal or a tooltip stays text. */
const prose = (text: string): string => text.replace(/(`[^`]*`)|[*<]/g, (all, span) => span ?? `\\${all}`);
const sentence = (text: string): string => prose(`${text.charAt(0).toUpperCase()}${text.slice(1)}.`);

function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [headings, headings.map(() => "-"), ...rows].map(line).join("\n");
}

function commandLine(definition: CommandDefinition, parent = ""): string[] {
  const { name, operands, summary, json, options = [], subcommands = [] } = definition;
  const shown = options.filter(({ hidden }) => !hidden);
  const own = [
    `**${code([parent + name, operands].filter(Boolean).join(" "))}** ${sentence(summary)}`,
    [
      ...shown.map(({ flags, description }) => `- ${code(flags)}: ${prose(description)}`),
      ...(json ? [`- JSON: ${prose(json)}`] : []),
    ].join("\n"),
  ];
  return [...own, ...subcommands.flatMap((each) => commandLine(each, `${name} `))];
}

function commandLines(): string[] {
  return COMMANDS.flatMap(({ heading, commands }) => [
    `### ${heading}`,
    ...commands.flatMap((each) => commandLine(each)),
  ]);
}

/** A command with no description is a part of a view, such as a way to group it, and not for others to call. */
function editorCommands(): string[] {
  const rows = manifest.contributes.commands.flatMap(({ command, title, description, arguments: names }) =>
    description ? [[title, code(command.replace("checkpoint.", "")), codes(names), prose(description)]] : [],
  );
  return [table(["Command", "Id", "Arguments", "Does"], rows)];
}

const NOT_IN_THE_EDITOR: Partial<Record<keyof Config, string>> = {
  maxFiles: "A folder with more files than this is refused.",
  include: "Paths to capture whatever the ignore rules say, and files whatever their size.",
  toldOfIgnored: "Whether you have been told that ignored files are kept. Unset it to be told again.",
  offered: "Ignored files that were pointed out once. Unset it to be told again.",
};

function settings(): string[] {
  const inEditor: Record<string, { description?: string; markdownDescription?: string }> = Object.assign(
    {},
    ...[manifest.contributes.configuration].flat().map(({ properties }) => properties),
  );
  function row(key: string, value: string, where: string): string[] {
    const { description, markdownDescription } = inEditor[`checkpoint.${key}`] ?? {};
    const meaning = markdownDescription ?? description ?? NOT_IN_THE_EDITOR[key as keyof Config];
    if (!meaning) throw new Error(`Describe the setting ${key} in package.json, or in ${__filename}.`);
    return [code(key), value, prose(meaning) + where];
  }
  const editorOnly = Object.keys(inEditor)
    .map((id) => id.replace("checkpoint.", ""))
    .filter((key) => !(key in DEFAULT_CONFIG));
  const rows = [
    ...CONFIG_KEYS.map((key) =>
      row(
        key,
        code(formatSetting(DEFAULT_CONFIG, key)),
        key in NOT_IN_THE_EDITOR ? " Command line only." : "",
      ),
    ),
    ...editorOnly.map((key) => row(key, "", " Editor only.")),
  ];
  return [table(["Key", "Default", "Meaning"], rows)];
}

function tools(): string[] {
  const rows = TOOLS.map(({ name, input, description, writes }) => [
    code(name),
    codes(Object.keys(input.shape)),
    prose(description),
    writes,
  ]);
  return [table(["Tool", "Input", "Does", "Changes"], rows)];
}

/** Each page as it should be now. */
export function generatedPages(): Promise<{ path: string; text: string }[]> {
  const parts = { cli: commandLines, editor: editorCommands, settings, tools };
  return Promise.all(
    Object.entries(parts).map(async ([name, paragraphs]) => {
      const path = `docs/reference/${name}.md`;
      const filepath = join(root, path);
      const [introduction] = readFileSync(filepath, "utf8").split(MARKER);
      const text = [introduction, MARKER, ...paragraphs()].join("\n\n");
      return { path, text: await format(text, { ...(await resolveConfig(filepath)), filepath }) };
    }),
  );
}
