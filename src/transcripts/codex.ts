// Codex logs what it sends to the model, and also the items that it shows to the user. The items are read where
// there are any, since one call of the model's can be a script that runs several tools.
import * as z from "zod";
import { anyOf, linesBefore, reading, said, textContent, type LogFormat, type Part } from "./log-format";

const entryOf = <Value>(payload: z.ZodType<Value>): z.ZodType<Value> =>
  z.object({ payload }).transform((entry) => entry.payload);
const itemOf = <Fields extends z.ZodRawShape>(
  type: string,
  fields: Fields,
): z.ZodType<z.output<z.ZodObject<Fields>>> =>
  entryOf(z.object({ type: z.literal("item_completed"), item: z.looseObject({ type: z.literal(type) }) }))
    .transform(({ item }): unknown => item)
    .pipe(z.object(fields));

const tool = { id: z.string(), status: z.string().optional() };
const optionalText = textContent.optional();

function ran(
  { id, status }: { id: string; status?: string },
  name: string,
  input: unknown,
  text = "",
): Part[] {
  const hasFailed = status === "failed" || status === "declined";
  return [
    { kind: "call", id, name, input },
    { kind: "result", id, text, hasFailed },
  ];
}

const prompts = anyOf(
  reading(itemOf("UserMessage", { content: textContent }), ({ content }) => said("prompt", content)),
  reading(entryOf(z.object({ type: z.literal("user_message"), message: z.string() })), ({ message }) =>
    said("prompt", message),
  ),
);

const tools = anyOf(
  reading(
    itemOf("CommandExecution", { ...tool, command: z.array(z.string()), aggregated_output: optionalText }),
    (item) => {
      const [, flag = "", script] = item.command;
      const command = /^-(l?c|Command)$/.test(flag) ? script : item.command.join(" ");
      return ran(item, "shell", { command }, item.aggregated_output);
    },
  ),
  reading(
    itemOf("FileChange", {
      ...tool,
      changes: z.record(z.string(), z.unknown()),
      stdout: optionalText,
      stderr: optionalText,
    }),
    (item) => {
      const input = { path: Object.keys(item.changes).join(", "), changes: item.changes };
      return ran(item, "apply_patch", input, item.stdout || item.stderr);
    },
  ),
  reading(
    itemOf("McpToolCall", {
      ...tool,
      server: z.string(),
      tool: z.string(),
      arguments: z.unknown().optional(),
      result: z.object({ content: textContent }).nullish(),
      error: z.object({ message: z.string() }).nullish(),
    }),
    (item) =>
      ran(item, `${item.server}.${item.tool}`, item.arguments, item.result?.content ?? item.error?.message),
  ),
);

const others = anyOf(
  prompts,
  reading(entryOf(z.object({ role: z.literal("assistant"), content: textContent })), ({ content }) =>
    said("reply", content),
  ),
  reading(entryOf(z.object({ history_base: z.object({}) })), () => ({ kind: "past" })),
);

const calls = reading(
  entryOf(
    z.object({
      type: z.enum(["function_call", "custom_tool_call"]),
      call_id: z.string(),
      name: z.string(),
      arguments: z.string().optional(),
      input: z.string().optional(),
    }),
  ),
  (call) => ({ kind: "call", id: call.call_id, name: call.name, input: call.arguments ?? call.input }),
);
const output = entryOf(
  z.object({ call_id: z.string(), output: textContent, type: z.string().endsWith("_output") }),
);
const turnStart = entryOf(z.object({ type: z.literal("task_started") }));
const sentPrompt = entryOf(z.object({ role: z.literal("user") }));

export const codex: LogFormat = {
  reader() {
    /** The model's calls that no item has stood for yet. */
    let waiting: Part[] = [];
    return (entry) => {
      const items = tools(entry);
      waiting = items.length > 0 ? [] : [...waiting, ...calls(entry)];
      const { call_id: id = "", output: text = "" } = output.safeParse(entry).data ?? {};
      const call = waiting.find((each) => "id" in each && each.id === id);
      waiting = waiting.filter((each) => each !== call);
      return call ? [call, { kind: "result", id, text, hasFailed: false }] : [...items, ...others(entry)];
    };
  },

  // A prompt that was typed during a turn has no start of its own.
  startOfTurn(log, { start }) {
    let sentAt: number | undefined;
    for (const { entry, start: at } of linesBefore(log, start)) {
      if (turnStart.safeParse(entry).success) return at;
      if (sentPrompt.safeParse(entry).success) sentAt ??= at;
      if (prompts(entry).length > 0) break;
    }
    return sentAt ?? start;
  },
};
