import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Scratch } from "../../support/scratch";
import type { Step } from "../model/scripted-model";
import type { Terminal } from "../terminal";

/** What an agent tells neither its hooks nor its log. The scenario checks what is recorded without it. */
export type Lack =
  /** The start of a tool call. A command's work is then only inferred to be the turn's. */
  | "tool start"
  /** The end of a command that the user has stopped. What it wrote may then be anyone's. */
  | "end of a stopped command"
  | "tasks"
  /** A file that holds the conversation. Checkpoint's plugin writes one. */
  | "log file"
  /** That the user has stopped a turn, which then stays open until the next prompt. */
  | "interruption";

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

  /** The model's name, as it is to be recorded. */
  model: string;
  lacks: Lack[];
  /** Set if the fast tests replay its payloads. These find the entries of its log that they replay too. */
  recordedLog?: Record<string, RegExp>;
  /** Sets the task list to one task that is done and one in progress. */
  tasks(done: string, next: string): Step | Step[];
  /** Calls a tool of Checkpoint's MCP server, such as `checkpoint_save`. */
  callTool(name: string, input: object): Step | Step[];
  subagent: {
    /** As it is to be recorded. */
    name: string;
    /** The parent's steps, up to where it has the subagent's report. */
    start(task: string): Step | Step[];
    /** The subagent's last step. */
    report(text: string): Step;
    /** The parent stops meanwhile, and the agent wakes it with the report. */
    isInBackground?: true;
  };
  plan: {
    /** What the user does to enter plan mode. */
    enter(terminal: Terminal): Promise<void>;
    propose(plan: string, scratch: Scratch): Step | Step[];
    /** Waits for the proposal, and lets the agent go on to carry it out. */
    accept(terminal: Terminal): Promise<void>;
    /** Set if accepting sends a prompt of its own. */
    acceptingPrompt?: string;
  };

  /** The arguments that start its terminal interface, with leave to use every tool. */
  interactive(opening: string[]): string[];
  /** On the screen once it takes input, and while it is at work. */
  screens: { ready: RegExp; busy: RegExp };
  interrupt(terminal: Terminal): Promise<void>;
  /** Resolves when the conversation has been compacted. */
  compact(terminal: Terminal): Promise<void>;
  quit(terminal: Terminal): Promise<void>;
}

export function writeInHome({ env }: Scratch, relative: string, content: string | object) {
  const path = join(env.HOME, relative);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}
