import { Option } from "commander";
import { Rewinding } from "../../agents/rewind/rewinding";
import { CheckpointError } from "../../model/errors";
import { REWIND_PARTS, type RewindOutcome, type RewindPart } from "../../model/rewind";
import { clip } from "../../model/wording";
import { shellWord } from "../../model/wording/remedy-commands";
import { describeRewound } from "../../model/wording/rewind";
import type { CommandDefinition } from "../command";
import { ask, canAsk } from "../confirmation";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import { oneOf } from "../input/option-values";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { runChild } from "../terminal/child-command";
import { verbatim, type Line } from "../text/line";

interface RewindOptions extends WriteOptions {
  only?: RewindPart;
  ignored?: boolean;
  git?: boolean;
  start: boolean;
}

export const rewind: CommandDefinition<[ref: string], RewindOptions> = {
  name: "rewind",
  operands: "<REF>",
  summary: "go back to before a turn, in the files and in the agent's conversation",
  json: "outcome, with {prompt, conversation, resume: {argv, cwd}}",
  details:
    "The agent gets a copy of the conversation that ends before the turn. Its own log is not changed.\nOn a terminal the agent is then started; elsewhere its command is printed.\n\nExample:\n  checkpoint rewind latest",
  options: [
    new Option("--only <PART>", "files or conversation, leaving the other as it is").argParser(
      oneOf(REWIND_PARTS),
    ),
    new Option("--ignored", "bring back ignored files too, such as .env"),
    new Option("--git", "put back HEAD, branches, tags, the index and stashes too"),
    new Option("--no-start", "print the agent's command, and do not run it"),
    DRY_RUN,
  ],
  async run(invocation, [ref], options) {
    const { only, ignored, git } = options;
    const place = { folder: invocation.folder, environment: process.env };
    const rewinding = await Rewinding.prepare((name, input) => invocation.call(name, input), ref, place);
    const { turn, prompt } = rewinding.point;
    const fate = describeRewound({ conversation: rewinding.conversation(only) });
    const given = [
      ...(only ? ["--only", only] : []),
      ...(ignored ? ["--ignored"] : []),
      ...(git ? ["--git"] : []),
    ];
    let outcome: RewindOutcome | undefined;
    const report = await writeFolder(invocation, options, {
      wording: {
        kind: "rewind",
        subject: () => `before ${prompt === null ? "that turn" : `“${clip(prompt, 60)}”`}`,
        // Once the conversation has gone back, a restore does the rest.
        again: ({ applied, source }, ...flags) =>
          applied
            ? invocation.spell("restore", source.shortId, "--only", "files", ...flags)
            : invocation.spell("rewind", turn.id, ...given, ...flags),
      },
      alternative: () => Promise.resolve(fate),
      call: async (stage) =>
        (outcome = await rewinding.write({ only, ignored, git, ...stage }, (input) =>
          invocation.call("rewind", input),
        )),
    });
    if (!outcome?.applied) return report;
    const text = [...report.text, fate, ...nextLines(outcome)];
    const isStarted =
      options.start && !invocation.options.json && canAsk(invocation.stdout) && !report.exitCode;
    return isStarted && outcome.resume ? startAgent(invocation, outcome.resume, text) : { ...report, text };
  },
};

function nextLines({ resume, prompt }: RewindOutcome): Line[] {
  if (!resume) return [];
  const move = resume.cwd === process.cwd() ? "" : `cd ${shellWord(resume.cwd)} && `;
  return [
    verbatim(`To continue: ${move}${resume.argv.join(" ")}`),
    ...(prompt === null ? [] : ["The old prompt:", ...prompt.split(/\r?\n/).map((line) => verbatim(line))]),
  ];
}

async function startAgent(
  invocation: Invocation,
  { argv: [program = "", ...args], cwd }: NonNullable<RewindOutcome["resume"]>,
  text: Line[],
): Promise<Report> {
  await invocation.stdout.writeLines(text);
  // An agent's screen covers the old prompt, so there must be time to copy it.
  const { stderr, signal, options } = invocation;
  const answer = options.yes ? "" : await ask(`Start ${program} now? [Y/n]`, stderr, signal);
  if (signal.aborted || /^n/i.test(answer)) return { json: undefined, text: [] };
  // The agent may run for hours, and its hooks need the engine.
  await invocation.close();
  const { exitCode, problem } = await runChild({ program, args, directory: cwd, keepStdoutClear: false });
  if (problem)
    throw new CheckpointError(
      "IO_ERROR",
      problem,
      "The rewind is done. Start the agent yourself, as shown above.",
    );
  return { json: undefined, text: [], exitCode };
}
