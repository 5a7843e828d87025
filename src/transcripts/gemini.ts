import * as z from "zod";
import { anyOf, reading, said, textContent, type LogFormat, type Part } from "./log-format";

/** Gemini CLI adds these to the user's side. */
const ADDED = /<(hook_context|session_context)>[^]*?<\/\1>|\n--- Content from referenced files ---[^]*/g;
/** Among the last lines of a command's result. It is left out when the code is 0. */
const FAILED_COMMAND = /^Exit Code: -?[1-9]\d*\n(.*\n){0,2}Process Group PGID/m;

const response = z.object({
  functionResponse: z.object({
    response: z.object({ output: z.string().optional(), error: z.string().optional() }),
  }),
});

const toolParts = reading(
  z.object({
    id: z.string(),
    name: z.string(),
    args: z.unknown().optional(),
    status: z.string().optional(),
    result: z.array(z.unknown()).nullish(),
  }),
  ({ id, name, args: input, status, result }): Part[] => {
    const call: Part = { kind: "call", id, name, input };
    if (!result) return [call];
    const texts = result.map((part) => response.safeParse(part).data?.functionResponse.response);
    const text = texts.flatMap((each) => each?.error ?? each?.output ?? []).join("\n");
    return [
      call,
      { kind: "result", id, text, hasFailed: status === "error" || FAILED_COMMAND.test(text.slice(-500)) },
    ];
  },
);

/** A message is written again, whole, each time that it grows. */
const read = anyOf(
  reading(
    z.object({
      type: z.literal("user"),
      id: z.string(),
      content: textContent,
      displayContent: textContent.optional(),
    }),
    ({ id, content, displayContent }) =>
      said("prompt", (displayContent || content).replace(ADDED, "").trim(), id),
  ),
  reading(
    z.object({
      type: z.literal("gemini"),
      id: z.string(),
      content: textContent,
      toolCalls: z.array(z.unknown()).default([]),
    }),
    ({ id, content, toolCalls }) => [...said("reply", content, id), ...toolCalls.flatMap(toolParts)],
  ),
);

export const gemini: LogFormat = { reader: () => read };
