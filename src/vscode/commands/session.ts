// The session's single values: the step, the agent and each channel.
import * as vscode from "vscode";
import { CheckpointError, messageOf } from "../../model/errors";
import type { Overview } from "../../model/results";
import type { Json } from "../../model/session-state";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { formatStep, parseStep, STEP_EXAMPLE } from "../session/step-text";
import { openTaskFile, taskFileOf } from "../session/task-file";
import { answerTo, askAndApply, pickOrType } from "../ui/questions";
import { runCommand } from "../ui/run-command";
import { required, type Arguments } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

const ADDITIONS = [
  { label: "$(checklist) Task", description: "something still to do", command: "addTask" },
  { label: "$(law) Decision", description: "what was settled, and why", command: "addDecision" },
  { label: "$(debug-step-over) Step", description: "how far the work has come", command: "setStep" },
  { label: "$(hubot) Agent", description: "who is doing the work", command: "setAgent" },
  { label: "$(book) Memory Reference", description: "a file for the agent to read", command: "addMemory" },
  { label: "$(json) Channel", description: "any JSON value of your own", command: "setChannel" },
];

type Edit = (given: Arguments, folder: TrackedFolder, overview: Overview) => Promise<unknown>;

/** A command that starts from a folder's session as it is now, and ends with the views up to date. */
export function editing(folders: Folders, edit: Edit): Commands[string] {
  return async (given) => {
    const folder = await chooseFolder(folders, given);
    return edit(given, folder, await folder.call("overview", {})).finally(() => folder.refresh());
  };
}

export function sessionCommands(folders: Folders): Commands {
  return {
    async addToSession({ folder }) {
      const placeHolder =
        "Choose what to add. A restore never removes your tasks, decisions or memory references.";
      const { command } = await answerTo(vscode.window.showQuickPick(ADDITIONS, { placeHolder }));
      return runCommand(command, { folder });
    },

    setStep: editing(folders, (given, folder, overview) => {
      const { step } = overview.workflow;
      const file = taskFileOf(overview);
      if (file) return openTaskFile(folder.uri, file, step?.title ?? undefined);
      const question = {
        title: "Set Step",
        placeholder: STEP_EXAMPLE,
        prompt: "Leave it empty for no step.",
      };
      return askAndApply(given.text, { ...question, value: formatStep(step) }, async (typed) =>
        folder.call("setStep", { step: parseStep(typed) }),
      );
    }),

    setAgent: editing(folders, (given, folder, { agent }) =>
      askAndApply(
        given.agent,
        { title: "Set Active Agent", placeholder: "The agent's name", value: agent.name ?? "" },
        (name) => folder.call("editSession", { agent: { name: name.trim() || null } }),
      ),
    ),

    setChannel: editing(folders, async (given, folder, overview) => {
      const name = given.channel ?? (await askChannel(overview));
      const old = Object.hasOwn(overview.channels, name) ? JSON.stringify(overview.channels[name]) : "";
      const prompt =
        overview.definition.channels.find((each) => each.name === name)?.description ?? undefined;
      return askAndApply(
        JSON.stringify(given.value),
        {
          title: `Set ${name}`,
          placeholder: 'JSON, such as "text", 3, [1, 2] or {"key": true}',
          prompt,
          value: old,
        },
        async (typed) => folder.call("setChannel", { name, value: parseJson(typed), replace: true }),
      );
    }),

    clearChannel: editing(folders, async (given, folder) =>
      folder.call("clearChannel", { name: required(given, "channel") }),
    ),
  };
}

function askChannel({ definition, channels }: Overview): Promise<string> {
  const names = new Set([...definition.channels.map(({ name }) => name), ...Object.keys(channels)]);
  return pickOrType(
    [...names].map((value) => ({ value })),
    { title: "Set Channel", placeholder: "Choose a channel, or type a name", typedAs: "Channel" },
  );
}

function parseJson(typed: string): Json {
  try {
    return JSON.parse(typed) as Json;
  } catch (error) {
    throw new CheckpointError(
      "INVALID_INPUT",
      `That is not JSON: ${messageOf(error)}.`,
      "Put text in double quotes.",
    );
  }
}
