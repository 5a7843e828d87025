// opencode keeps a database. Its log here is what our plugin writes: the session, and then each message with its parts.
import * as z from "zod";
import { reading, said, type LogFormat, type Part } from "./log-format";

const textPart = z.object({
  type: z.literal("text"),
  text: z.string(),
  synthetic: z.literal(false).optional(),
});

const toolParts = reading(
  z.object({
    type: z.literal("tool"),
    tool: z.string(),
    callID: z.string(),
    state: z.object({
      input: z.unknown().optional(),
      output: z.string().optional(),
      error: z.string().optional(),
      metadata: z.object({ exit: z.number().nullish() }).optional(),
    }),
  }),
  ({ tool: name, callID: id, state: { input, output, error, metadata } }): Part[] => {
    const call: Part = { kind: "call", id, name, input };
    const text = error ?? output;
    return text === undefined
      ? [call]
      : [call, { kind: "result", id, text, hasFailed: error !== undefined || Boolean(metadata?.exit) }];
  },
);

const read = reading(
  z.object({ info: z.object({ role: z.enum(["user", "assistant"]) }), parts: z.array(z.unknown()) }),
  ({ info, parts }) => {
    const textOf = (part: unknown): string => textPart.safeParse(part).data?.text ?? "";
    if (info.role === "user") return said("prompt", parts.map(textOf).filter(Boolean).join("\n"));
    return parts.flatMap((part) => [...said("reply", textOf(part)), ...toolParts(part)]);
  },
);

export const opencode: LogFormat = { reader: () => read };
