import { createInterface } from "node:readline";
import type { Channel } from "./channel";

export function canAsk(channel: Channel): boolean {
  return channel.isTerminal && Boolean(process.stdin.isTTY);
}

/** Anything but a yes is a no, including Ctrl-C and the end of input. */
export async function askYesOrNo(question: string, channel: Channel, signal: AbortSignal): Promise<boolean> {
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
