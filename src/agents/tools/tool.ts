import type * as z from "zod";
import type { CallOptions } from "../../model/activity";
import { operations, type OperationName } from "../../model/operations";
import type { Writes } from "../../model/operations/declaration";
import { parseOrExplain } from "../../model/operations/parse-input";
import type { Outcome } from "../../model/results";
import type { FolderClient } from "../../service/client";
import type { WriteCall } from "../../service/tasks/run-write";

export interface ToolOptions extends CallOptions {
  /** Replaces the plain way of writing to the folder. The editor's looks after unsaved text. */
  carryOut?: (call: WriteCall) => Promise<Outcome>;
}

interface Declaration<Input extends z.ZodObject> {
  name: `checkpoint_${string}`;
  title: string;
  /** It says what the tool may change, and describes it unless `description` does. */
  operation: OperationName;
  description?: string;
  /** Follows the description. */
  advice?: string;
  input: Input;
  run(client: FolderClient, input: z.output<Input>, options: ToolOptions): Promise<string>;
  /** For a tool that writes to the folder. Null when the input asks only for a preview. */
  stage?(client: FolderClient, input: z.output<Input>): WriteCall | null;
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  input: z.ZodObject;
  writes: Writes;
  run(client: FolderClient, input: unknown, options: ToolOptions): Promise<string>;
  stage(client: FolderClient, input: unknown): WriteCall | null;
}

export function defineTool<Input extends z.ZodObject>(declared: Declaration<Input>): Tool {
  const { name, title, input, advice } = declared;
  const { description, writes } = operations[declared.operation];
  const parse = (given: unknown): z.output<Input> => parseOrExplain(input, given, "input");
  return {
    name,
    title,
    description: [declared.description ?? description, advice].filter(Boolean).join(" "),
    input,
    writes,
    run: (client, given, options) => declared.run(client, parse(given), options),
    stage: (client, given) => {
      const parsed = parse(given);
      return declared.stage?.(client, parsed) ?? null;
    },
  };
}
