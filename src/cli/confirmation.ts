import { createInterface } from "node:readline";
import { CheckpointError } from "../model/errors";
import type { Invocation } from "./invocation";
import type { Channel } from "./terminal/channel";
import type { Line } from "./text/line";

export interface Proposal {
  /** Given to a script that left out `--yes`. */
  plan: object;
  text: Line[];
  /** Follows "This". */
  effect?: string;
}

/** Shows a plan, and throws unless a person on a terminal agrees to it. */
export async function confirmPlan(
  { stderr, options, signal }: Invocation,
  { plan, text, effect = "writes to the folder" }: Proposal,
): Promise<void> {
  const asking = canAsk(stderr);
  if (asking || !options.json) await stderr.writeLines(text);
  if (asking && (await askYesOrNo("Go ahead?", stderr, signal))) return;
  const [message, hint] = asking
    ? [
        "The plan was not approved, so nothing was changed.",
        "Run the command again and answer y to apply it.",
      ]
    : [
        `This ${effect} and there is no terminal to ask on, so nothing was changed.`,
        "Add --yes, before any --, to apply the plan.",
      ];
  throw new CheckpointError("CONFIRMATION_REQUIRED", message, hint, { plan });
}

export function canAsk(channel: Channel): boolean {
  return channel.isTerminal && Boolean(process.stdin.isTTY);
}

/** Anything but a yes is a no, including Ctrl-C and the end of input. */
async function askYesOrNo(question: string, channel: Channel, signal: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N]`, channel, signal));
}

/** Ctrl-C and the end of input give an empty answer. */
export async function ask(question: string, channel: Channel, signal: AbortSignal): Promise<string> {
  await channel.write(`${question} `);
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const answer = await new Promise<string | void>((answered) =>
    lines.once("line", answered).once("close", answered),
  );
  lines.close();
  if (answer === undefined) await channel.write("\n");
  return answer?.trim() ?? "";
}
