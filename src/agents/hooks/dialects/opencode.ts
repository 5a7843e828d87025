// The payloads come from Checkpoint's own plugin, in src/agents/opencode.
import type { Dialect, Happening, HookCall } from "../dialect";
import {
  ACTIVITY,
  around,
  commandEnd,
  commandStart,
  CONTINUE,
  editOf,
  patchOf,
  tasksOf,
  toolOf,
} from "../happenings";
import { Payload, shortenText } from "../payload";

const TAKES_CONTEXT = ["chat.message", "tool.execute.after"];
/** These change the session and no file. A tool of an MCP server is called SERVER_TOOL. */
const WRITES_NOTHING = /^(todowrite|plan_exit|checkpoint_.*)$/;

export const opencode: Dialect = {
  memory: ["AGENTS.md", "CLAUDE.md", "CONTEXT.md", "~/.config/opencode/AGENTS.md"],
  notes: [],

  read(call) {
    const { event, payload } = call;
    const isSubagent = payload.has("agent_id");
    const name = payload.line("agent_type");
    switch (event) {
      case "chat.message":
        return isSubagent ? { kind: "subagent-start", name } : message(payload);
      case "tool.execute.before":
        return toolOf(payload).name === "bash" ? commandStart(call) : otherTool("tool-start", call);
      case "tool.execute.after":
        return afterTool(call);
      case "tool.execute.error":
        return toolOf(payload).name === "bash" ? commandEnd(call, undefined) : otherTool("tool-end", call);
      case "session.compacting":
        return { kind: "compact" };
      case "session.idle":
        return isSubagent ? { kind: "subagent-end", name } : turnEnd(payload);
      case "dispose":
        return { kind: "session-end" };
      default:
        return undefined;
    }
  },

  contextReply: ({ event }) => (TAKES_CONTEXT.includes(event) ? (context) => ({ context }) : undefined),
};

/** Only the first message that a run of opencode sends to a session has a `source`. */
function message(payload: Payload): Happening[] {
  const source = payload.string("source");
  const start: Happening[] =
    source === "new" || source === "resume" ? [{ kind: "session-start", source }] : [];
  const typed = payload.objects("parts")?.filter((part) => !part.isTrue("synthetic"));
  // opencode wrote all of it, as when a subagent in the background reports back.
  if (typed?.length === 0) return [...start, CONTINUE];
  const command = payload.object("command");
  const asTyped = (text: string): string => withoutRunQuotes(text, payload.strings("argv"));
  const prompt = command.has("name")
    ? `/${command.string("name")} ${asTyped(command.string("arguments") ?? "")}`.trimEnd()
    : asTyped((typed ?? []).flatMap((part) => part.string("text") ?? []).join("\n"));
  return [...start, { kind: "prompt", prompt: shortenText(prompt) }];
}

/**
 * `opencode run` joins its arguments, puts quotes around each that has a space, and appends standard input on a new
 * line. Only quotes that one of its arguments explains are taken off.
 */
function withoutRunQuotes(text: string, argv: string[]): string {
  if (!argv.includes("run")) return text;
  let typed = "";
  let rest = text;
  for (const argument of argv.slice(argv.indexOf("run") + 1)) {
    const sent = argument.includes(" ") ? `"${argument.replaceAll('"', '\\"')}"` : argument;
    const separator = rest.charAt(sent.length);
    if (!rest.startsWith(sent) || !["", " ", "\n"].includes(separator)) continue;
    typed += argument + separator;
    rest = rest.slice(sent.length + 1);
    if (separator !== " ") break;
  }
  return typed + rest;
}

/** Plan mode is an opencode agent that cannot edit, and its answer is the plan. */
function turnEnd(payload: Payload): Happening[] {
  const message = payload.text("last_assistant_message");
  const end: Happening = { kind: "turn-end", message };
  const isPlan = message !== undefined && payload.string("answered_by") === "plan";
  return isPlan ? [{ kind: "plan-mode", isOn: true, plan: message }, end] : [end];
}

function afterTool(call: HookCall): Happening {
  const { name, input } = toolOf(call.payload);
  if (name === "bash") return commandEnd(call, call.payload.object("tool_response").number("exit"));
  if (name === "todowrite") return tasksOf(input.objects("todos"), "content");
  if (name === "plan_exit") return { kind: "plan-mode", isOn: false };
  return editIn(call) ?? otherTool("tool-end", call);
}

/** A tool of a server or of another plugin can write anywhere. Checkpoint's own tools record their writes. */
function otherTool(kind: "tool-start" | "tool-end", call: HookCall): Happening {
  const edit = editIn(call);
  if (edit) return around(kind, edit);
  return WRITES_NOTHING.test(toolOf(call.payload).name) ? ACTIVITY : { kind };
}

/** `undefined` if the tool is not one that edits. */
function editIn(call: HookCall): Happening | undefined {
  const { name, input } = toolOf(call.payload);
  if (name === "apply_patch")
    return patchOf({ ...call, payload: new Payload({ tool_input: { patch: input.string("patchText") } }) });
  if (name !== "edit" && name !== "write") return undefined;
  const edit = editOf(call, input);
  if (edit.kind !== "edit" || !input.isTrue("replaceAll")) return edit;
  return { ...edit, replacements: edit.replacements?.map((each) => ({ ...each, all: true })) };
}
