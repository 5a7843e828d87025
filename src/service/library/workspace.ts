import { resolve } from "node:path";
import * as z from "zod";
import type { CallOptions } from "../../model/activity";
import { messageOf } from "../../model/errors";
import type { RemoteOptions, Workspace } from "../../model/library";
import { ref } from "../../model/operations/declaration";
import { operations, type InputOf, type OperationName, type OutputOf } from "../../model/operations";
import { parseOrExplain } from "../../model/operations/parse-input";
import { passwordsIn } from "../../model/sharing";
import type { FolderClient } from "../client";

export interface WatchedClient extends FolderClient {
  onChange(listener: () => void): () => void;
}

const callback = z.custom<() => void>((value) => typeof value === "function", "must be a function");
const flag = z.boolean().optional();
const path = z.string().min(1, "must not be empty");

/** Operations take these fields too. The library refuses them, so that no program comes to rely on them. */
const PRIVATE_FIELDS = [
  "group",
  "byAgent",
  "stage",
  "approved",
  "restoreUnsaved",
  "withUnsaved",
  "unsaved",
  "formerPath",
  "inherited",
  "branch",
  "hasCheck",
  "offset",
  "length",
  "ifDue",
  "check",
  "refs",
] as const;

/** How a method's options differ from its operation's input, which they otherwise follow. */
interface Differences<Given, Own> {
  /** Fields of the input that the method fills in. */
  given?: Given;
  /** Options that the method reads itself. */
  own?: Own;
  /** Its name, if that is not the operation's. */
  method?: keyof Workspace;
}

type OptionName<Input, Given, Own> =
  | Exclude<string extends keyof Input ? never : keyof Input, keyof Given | (typeof PRIVATE_FIELDS)[number]>
  | keyof Own
  | keyof CallOptions
  | (Required<Input> extends { stage: unknown } ? "dryRun" : never);

/** Fails to compile, with the option's name, when `Workspace` and an operation disagree on what a method takes. */
type Exactly<Options, Names extends PropertyKey> = {
  [Name in Exclude<keyof Options, Names> | Exclude<Names, keyof Options>]: never;
};

/** Options whose values are checked later. */
function unchecked(names: string[]): z.ZodRawShape {
  return Object.fromEntries(names.map((name) => [name, z.unknown().optional()]));
}

/** A program in plain JavaScript has no compiler to tell it of a misspelt option. */
export function checkOptionNames(options: unknown, names: string[], checked: z.ZodRawShape = {}): void {
  parseOrExplain(z.strictObject({ ...unchecked(names), ...checked }), options, "options");
}

export function checkOpenOptions(options: unknown, more: string[] = []): void {
  checkOptionNames(options, ["store", ...more], { onNotice: callback.optional() });
}

/** The library's methods on any client. */
export function workspaceOver(client: WatchedClient): Workspace {
  function call<
    Name extends OperationName,
    Options extends CallOptions,
    Given extends Partial<InputOf<Name>> = Record<never, never>,
    Own extends z.ZodRawShape = Record<never, never>,
  >(
    name: Name,
    options: (Options & NoInfer<Exactly<Options, OptionName<InputOf<Name>, Given, Own>>>) | undefined,
    { given, own, method }: Differences<Given, Own> = {},
  ): Promise<OutputOf<Name>> {
    const { input: schema, writes } = operations[name];
    const hidden = [...PRIVATE_FIELDS, ...Object.keys(given ?? {})];
    const passed = Object.keys(schema.shape).filter((field) => !hidden.includes(field));
    const shape = z.strictObject({
      ...unchecked(passed),
      ...own,
      ...(writes === "folder" && { dryRun: flag }),
      signal: z.instanceof(AbortSignal, { error: "must be an AbortSignal" }).optional(),
      onProgress: callback.optional(),
    });
    const { signal, onProgress, ...rest } = parseOrExplain(
      shape,
      options === undefined ? {} : options,
      `options of ${method ?? name}`,
    );
    const values: Record<string, unknown> = rest;
    const input = {
      ...Object.fromEntries(passed.filter((field) => field in values).map((field) => [field, values[field]])),
      ...given,
      ...(writes === "folder" && { stage: values.dryRun ? "preview" : "apply" }),
    };
    return client.call(name, input as InputOf<Name>, {
      signal,
      onProgress: onProgress && harmless(onProgress),
    });
  }
  const stored = (ref: string) => ({ kind: "checkpoint", ref }) as const;
  const remote = (
    options: RemoteOptions | undefined,
  ): Differences<{ name?: string; passwords: Record<string, string> }, { remote: z.ZodType }> => ({
    given: { name: options?.remote, passwords: passwordsIn(process.env) },
    own: { remote: z.string().optional() },
  });

  return {
    folder: client.folder,
    save: async (options) => call("save", options),
    setPhase: async (phase, options) => call("setPhase", options, { given: { phase } }),
    list: async (options) => call("list", options),
    show: async (ref, options) => call("show", options, { given: { ref } }),
    turns: async (options) => call("turns", options),
    search: async (text, options) => call("search", options, { given: { text } }),
    status: async (options) => call("status", options),
    async diff(from, options) {
      const to = options?.to === undefined ? ({ kind: "folder" } as const) : stored(options.to);
      const given = { from: stored(from), to };
      return call("compare", options, { given, own: { to: ref.optional() }, method: "diff" });
    },
    read: async (ref, path, options) =>
      new Uint8Array(
        (await call("read", options, { given: { side: stored(ref), path, followRenames: true } })).bytes,
      ),
    brief: async (options) => (await call("brief", options)).text,
    restore: async (ref, options) => call("restore", options, { given: { ref } }),
    async revert(ref, options) {
      const what = { kind: options?.turn ? "turn" : "checkpoint", ref } as const;
      return call("revert", options, { given: { what }, own: { turn: flag } });
    },
    undo: async (options) => call("undo", options),
    redo: async (options) => call("redo", options),
    threads: async (options) => call("threads", options),
    async fork(name, options) {
      const into = options?.into === undefined ? undefined : absolute(options.into, "into");
      return call("fork", options, { given: { name, into }, own: { into: path.optional() } });
    },
    switchThread: async (name, options) => call("switchThread", options, { given: { name } }),
    merge: async (name, options) => call("merge", options, { given: { name } }),
    label: async (ref, label, options) => call("label", options, { given: { ref, label } }),
    pin: async (ref, options) => call("pin", options, { given: { ref } }),
    delete: async (ref, options) => call("delete", options, { given: { ref } }),
    prune: async (options) => call("prune", options),
    previewExport: async (options) => call("previewExport", options),
    exportBundle: async (file, options) =>
      call("exportBundle", options, { given: { file: absolute(file, "file") } }),
    importBundle: async (file, options) =>
      call("importBundle", options, { given: { file: absolute(file, "file") } }),
    push: async (options) => call("push", options, remote(options)),
    pull: async (options) => call("pull", options, remote(options)),
    onChange: (listener) => client.onChange(parseOrExplain(callback, listener, "listener")),
    close: () => client.close(),
  };
}

function absolute(value: unknown, what: string): string {
  return resolve(parseOrExplain(path, value, what));
}

/** A fault in a progress display must not stop a restore half way. */
function harmless<Value>(listener: (value: Value) => void): (value: Value) => void {
  return (value) => {
    try {
      listener(value);
    } catch (error) {
      process.emitWarning(`An onProgress listener failed: ${messageOf(error)}`);
    }
  };
}
