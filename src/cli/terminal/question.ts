import { createInterface } from "node:readline";
import type { Channel } from "./channel";

export function canAsk(channel: Channel): boolean {
  return channel.isTerminal && Boolean(process.stdin.isTTY);
}

/** Anything but a yes is a no, including Ctrl-C and the end of input. */
export async function askYesOrNo(question: string, channel: Channel, signal: AbortSignal): Promise<boolean> {
  await channel.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const answer = await new Promise<string | void>((answered) =>
    lines.once("line", answered).once("close", answered),
  );
  lines.close();
  if (answer === undefined) await channel.write("\n");
  return /^y(es)?$/i.test(answer?.trim() ?? "");
}
