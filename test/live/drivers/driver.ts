import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Scratch } from "../../support/scratch";
import type { Step } from "../model/scripted-model";

/** How to run one agent, and what its model must answer for it to do each thing. */
export interface Driver {
  /** Its command, and its name in `checkpoint connect`. */
  name: string;
  /** Writes its settings into the scratch home, and gives the variables that point it at the model. */
  prepare(scratch: Scratch, modelUrl: string): Record<string, string>;
  /** The arguments that open an earlier conversation, as a person gives them. */
  resume(session: string): string[];
  /** The arguments that answer one prompt without a terminal. `opening` are those that choose the conversation. */
  headless(prompt: string, opening: string[]): string[];
  write(path: string, text: string): Step | Step[];
  shell(command: string): Step | Step[];
}

export function writeInHome({ env }: Scratch, relative: string, content: string | object) {
  const path = join(env.HOME, relative);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}
