// Agents show these as slash commands.
import { list, save } from "../tools/history-tools";
import { restore } from "../tools/restore-tools";
import type { Tool } from "../tools/tool";

export interface Prompt {
  name: string;
  tool: Tool;
  argument: { name: string; description: string };
  /** `given` is the argument in quotes, or null. */
  text(given: string | null): string;
}

export const PROMPTS: readonly Prompt[] = [
  {
    name: "save",
    tool: save,
    argument: { name: "label", description: "What to call it" },
    text: (label) =>
      `Save a checkpoint with the ${save.name} tool, with ${label ? `the label ${label}` : "a short label that says where the work stands"}. Tell me its id and any warnings.`,
  },
  {
    name: "list",
    tool: list,
    argument: { name: "search", description: "Text to look for" },
    text: (search) =>
      `List the newest checkpoints with the ${list.name} tool${search ? `, searching for ${search}` : ""}. Show me their ids, times and labels.`,
  },
  {
    name: "restore",
    tool: restore,
    argument: { name: "checkpoint", description: "Its id or label" },
    text: (ref) =>
      `${ref ? `I want to restore the checkpoint ${ref}.` : `Show me the checkpoints with the ${list.name} tool, and ask which to restore.`} ` +
      `Call ${restore.name} with preview set to true, and show me the warnings and what would change. Once I agree, restore it by the id that the preview gave.`,
  },
];
