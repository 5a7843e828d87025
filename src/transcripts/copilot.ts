import * as z from "zod";
import { anyOf, linesBefore, reading, said, type LogFormat } from "./log-format";

/** A subagent's events are in the same log, and carry its id. */
const event = <Data>(type: string, data: z.ZodType<Data>): z.ZodType<{ data: Data }> =>
  z.object({ type: z.literal(type), agentId: z.undefined().optional(), data });

const read = anyOf(
  reading(
    event("user.message", z.object({ content: z.string(), source: z.literal("user").optional() })),
    ({ data }) => said("prompt", data.content),
  ),
  reading(event("assistant.message", z.object({ content: z.string() })), ({ data }) =>
    said("reply", data.content),
  ),
  reading(
    event(
      "tool.execution_start",
      z.object({
        toolCallId: z.string(),
        toolName: z.string(),
        arguments: z.unknown().optional(),
      }),
    ),
    ({ data }) => ({ kind: "call", id: data.toolCallId, name: data.toolName, input: data.arguments }),
  ),
  reading(
    event(
      "tool.execution_complete",
      z.object({
        toolCallId: z.string(),
        success: z.boolean(),
        shellExecution: z.object({ exitCode: z.number().nullish() }).optional(),
        result: z.object({ content: z.string() }).optional(),
        error: z.object({ message: z.string() }).optional(),
      }),
    ),
    ({ data: { toolCallId: id, success, shellExecution, result, error } }) => ({
      kind: "result",
      id,
      text: result?.content ?? error?.message ?? "",
      hasFailed: !success || Boolean(shellExecution?.exitCode),
    }),
  ),
);

const opening = z.object({ type: z.string().regex(/^(hook\.|session\.resume$)/) });

export const copilot: LogFormat = {
  reader: () => read,

  // The hooks that ran for the prompt are logged before it, with its text.
  startOfTurn(log, { start }) {
    for (const { entry, end } of linesBefore(log, start)) if (!opening.safeParse(entry).success) return end;
    return 0;
  },
};
