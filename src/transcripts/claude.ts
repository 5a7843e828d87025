import * as z from "zod";
import { withoutPasteTags } from "../model/pasted-text";
import { anyOf, linesBefore, reading, said, textContent, type LogFormat, type Part } from "./log-format";

/** What Claude Code itself says in the user's name. */
const NOT_TYPED = /^\s*(<(task-notification|local-command-\w+|bash-std\w+)>|\[Request interrupted)/;
const REMINDER = /^<system-reminder>[^]*<\/system-reminder>\s*$/;

const notSet = z.literal(false).optional();
const message = z.object({
  type: z.enum(["user", "assistant"]),
  isSidechain: notSet,
  isMeta: notSet,
  isCompactSummary: notSet,
  message: z.object({ content: z.union([z.string().transform((text) => [{ text }]), z.array(z.unknown())]) }),
});
/** A message that was typed during a turn. */
const queued = z.object({
  attachment: z.object({ type: z.literal("queued_command"), prompt: textContent }),
});
const chained = z.object({ uuid: z.string(), parentUuid: z.string().nullish() });

const toolParts = anyOf(
  reading(
    z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.unknown() }),
    ({ id, name, input }) => ({ kind: "call", id, name, input }),
  ),
  reading(
    z.object({ tool_use_id: z.string(), content: textContent.optional(), is_error: z.boolean().nullish() }),
    ({ tool_use_id: id, content = "", is_error }) => ({
      kind: "result",
      id,
      text: content,
      hasFailed: is_error === true,
    }),
  ),
);

const read = anyOf(
  reading(message, ({ type, message: { content } }) => {
    const tools = content.flatMap(toolParts);
    const texts = content.map((block) => textContent.parse(block)).filter((text) => !REMINDER.test(text));
    const text = texts.filter(Boolean).join("\n");
    if (type === "assistant") return [...said("reply", text), ...tools];
    return tools.length > 0 ? tools : typed(text);
  }),
  reading(queued, ({ attachment }) => typed(attachment.prompt)),
);

export const claude: LogFormat = {
  reader: () => read,

  // The log is a tree, since Claude Code can go back in it too, and a resume continues from the last entry.
  startOfTurn(log, { start, entry }) {
    const parent = chained.safeParse(entry).data?.parentUuid;
    if (parent === null) return 0;
    if (parent === undefined) return start;
    for (const line of linesBefore(log, start))
      if (chained.safeParse(line.entry).data?.uuid === parent) return line.end;
    return start;
  },
};

function typed(text: string): Part[] {
  if (NOT_TYPED.test(text)) return [];
  const tagged = (name: string): string | undefined => text.split(`<${name}>`)[1]?.split(`</${name}>`)[0];
  const command = text.startsWith("<command-") ? tagged("command-name") : undefined;
  return said(
    "prompt",
    command === undefined ? withoutPasteTags(text) : `${command} ${tagged("command-args") ?? ""}`.trim(),
  );
}
