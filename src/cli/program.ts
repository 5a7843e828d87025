import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import type { CommandDefinition, CommandGroup } from "./command";
import { explainParserError, failureReport, unknownSubcommand } from "./failure";
import { overviewOf } from "./help";
import { Invocation, type GlobalOptions } from "./invocation";
import { EXIT, type Report } from "./report";
import { Channel } from "./terminal/channel";
import { verbatim } from "./text/line";

/** Runs one command line, prints its result or its failure, and gives the exit code. */
export async function runProgram(groups: readonly CommandGroup[], args: string[]): Promise<number> {
  const stdout = new Channel(process.stdout);
  const stderr = new Channel(process.stderr);
  const dashes = args.includes("--") ? args.indexOf("--") : args.length;
  // Read before parsing, since a line that does not parse must be answered in JSON too.
  const json = args.slice(0, dashes).includes("--json");

  async function print(report: Report, textChannel: Channel): Promise<number> {
    if (!json) await textChannel.writeLines(report.text);
    else if (report.json !== undefined) await stdout.writeJson(report.json);
    return report.exitCode ?? EXIT.done;
  }

  try {
    const parsed = parse(groups, args);
    if ("text" in parsed)
      return await print(
        { json: parsed, text: parsed.text.split("\n").map((line) => verbatim(line)) },
        stdout,
      );
    const { run, command } = parsed;
    const globals = command.optsWithGlobals<GlobalOptions>();
    const invocation = new Invocation({ ...globals, json }, args.slice(dashes + 1), stdout, stderr);
    const report = await run(invocation, command.args, command.opts()).finally(() => invocation.close());
    return await print(report, stdout);
  } catch (error) {
    const failure = failureReport(error);
    // When stdout itself is what failed, stderr is the only place left to say so.
    return print(failure, stderr).catch(async () => {
      await stderr.writeLines(failure.text);
      return EXIT.failed;
    });
  }
}

/** A command to run, or the help or version that was asked for instead. */
type Parsed = { run: NonNullable<CommandDefinition["run"]>; command: Command } | { text: string };

function parse(groups: readonly CommandGroup[], args: string[]): Parsed {
  const parsed: { chosen?: Parsed; text: string; invoked: string } = { text: "", invoked: "checkpoint" };
  const descend = (_: Command, command: Command): void => void (parsed.invoked += ` ${command.name()}`);
  const program = new Command("checkpoint")
    .option("-C <DIR>", "use this folder instead of the one around the current directory")
    .option("--json", "print exactly one JSON value")
    .option("-y, --yes", "do not ask before writing to the folder")
    .version(version, "-V, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .helpCommand("help [COMMAND]", "print a command's help")
    .configureHelp({ showGlobalOptions: true })
    // Commander's own wording of an error is replaced by that of `explainParserError`.
    .configureOutput({ writeOut: (text) => (parsed.text += text), writeErr: () => undefined })
    .exitOverride()
    .hook("preSubcommand", descend);

  function declare(parent: Command, definition: CommandDefinition): void {
    const command = parent
      .command(definition.name)
      .description(definition.summary)
      .hook("preSubcommand", descend);
    if (definition.operands) command.arguments(definition.operands);
    if (definition.usage) command.usage(definition.usage);
    if (definition.details) command.addHelpText("after", `\n${definition.details}`);
    for (const option of definition.options ?? []) command.addOption(option);
    for (const subcommand of definition.subcommands ?? []) declare(command, subcommand);
    const run = definition.run?.bind(definition);
    if (!run) return;
    // Any word after such a command was meant as one of its subcommands.
    const takesOnlySubcommands = !!definition.subcommands && !definition.operands;
    command.allowExcessArguments(takesOnlySubcommands).action(() => {
      const [word] = command.args;
      if (takesOnlySubcommands && word !== undefined)
        throw unknownSubcommand(word, parsed.invoked, definition);
      parsed.chosen = { run, command };
    });
  }
  for (const definition of groups.flatMap(({ commands }) => commands)) declare(program, definition);
  // Only now, since a command takes over the settings that its parent has when it is made.
  program.configureHelp({ formatHelp: () => overviewOf(groups) });

  try {
    program.parse(args.length > 0 ? args : ["--help"], { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw explainParserError(error, parsed.invoked);
  }
  return parsed.chosen ?? { text: parsed.text.trimEnd() };
}
