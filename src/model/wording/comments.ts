import { titleOfAgent } from "../agents";
import type { ReviewComment } from "../review";

export function describeWait({ agent, isOutdated }: ReviewComment): string {
  const wait = `Waits for your next prompt to ${agent === null ? "an agent" : titleOfAgent(agent)}`;
  return isOutdated ? `${wait} (its line has changed)` : wait;
}
