import { resolve } from "node:path";
import * as z from "zod";
import type { CallOptions } from "../../model/activity";
import { messageOf } from "../../model/errors";
import type { Workspace, WriteOptions } from "../../model/library";
import { ref } from "../../model/operation";
import type { InputOf, OperationName, OutputOf } from "../../model/operations";
import { parseOrExplain } from "../../model/parse-input";
import { passwordsIn } from "../../model/sharing";
import type { FolderClient } from "../client";

export interface WatchedClient extends FolderClient {
  onChange(listener: () => void): () => void;
}

const callback = z.custom<() => void>((value) => typeof value === "function", "must be a function");
const flag = z.boolean().optional();
/** An option whose value the engine checks. */
const passed = z.unknown().optional();

const callShape = {
  signal: z.instanceof(AbortSignal, { error: "must be an AbortSignal" }).optional(),
  onProgress: callback.optional(),
};
const writeShape = { ...callShape, dryRun: flag };
const mergeShape = { ...writeShape, markers: passed, keep: passed, take: passed };
const exportShape = { ...callShape, ref: passed, thread: passed, prompts: passed, ignored: passed };
const remoteShape = { ...callShape, remote: z.string().optional() };

type OptionsOf<Method> = Method extends (...args: infer Args) => unknown
  ? Required<Args> extends [...unknown[], infer Last]
    ? Last
    : never
  : never;
type Method = Exclude<keyof Workspace, "folder" | "onChange" | "close">;

/** The operations take more fields than these. Those are refused, so that no program comes to rely on them. */
const SHAPES: { [Name in Method]: Record<keyof OptionsOf<Workspace[Name]>, z.ZodType> } = {
  save: { ...callShape, label: passed, type: passed, context: passed },
  setPhase: callShape,
  list: {
    ...callShape,
    thread: passed,
    all: passed,
    types: passed,
    phase: passed,
    session: passed,
    search: passed,
    path: passed,
    before: passed,
    limit: passed,
  },
  show: callShape,
  status: callShape,
  diff: { ...callShape, to: ref.optional(), paths: passed },
  read: callShape,
  brief: { ...callShape, ref: passed },
  restore: { ...writeShape, only: passed, paths: passed },
  revert: { ...mergeShape, turn: flag, paths: passed },
  undo: writeShape,
  redo: writeShape,
  threads: callShape,
  fork: {
    ...writeShape,
    from: passed,
    into: z.string().min(1, "must not be empty").optional(),
    context: passed,
  },
  switchThread: writeShape,
  merge: { ...mergeShape, state: passed },
  label: callShape,
  pin: { ...callShape, pinned: passed },
  delete: callShape,
  prune: writeShape,
  previewExport: exportShape,
  exportBundle: exportShape,
  importBundle: callShape,
  push: remoteShape,
  pull: remoteShape,
};

/** A program in plain JavaScript has no compiler to tell it of a misspelt option. */
export function checkOpenOptions(options: unknown): void {
  parseOrExplain(z.strictObject({ store: passed, onNotice: callback.optional() }), options, "options");
}

export function checkOptionNames(options: unknown, names: string[]): void {
  parseOrExplain(z.strictObject(Object.fromEntries(names.map((name) => [name, passed]))), options, "options");
}

/** The library's methods on any client. */
export function workspaceOver(client: WatchedClient): Workspace {
  function call<Name extends OperationName>(
    name: Name,
    { signal, onProgress, ...rest }: CallOptions,
    more: Partial<InputOf<Name>> = {},
  ): Promise<OutputOf<Name>> {
    const input = { ...rest, ...more } as InputOf<Name>;
    return client.call(name, input, { signal, onProgress: onProgress && harmless(onProgress) });
  }
  function write<Name extends OperationName>(
    name: Name,
    { dryRun, ...options }: WriteOptions,
    more: Partial<InputOf<Name>> = {},
  ): Promise<OutputOf<Name>> {
    return call(name, options, { ...more, stage: dryRun ? "preview" : "apply" });
  }
  const stored = (ref: string) => ({ kind: "checkpoint", ref }) as const;

  return {
    folder: client.folder,
    save: async (options) => call("save", checked("save", options)),
    setPhase: async (phase, options) => call("setPhase", checked("setPhase", options), { phase }),
    list: async (options) => call("list", checked("list", options)),
    show: async (ref, options) => call("show", checked("show", options), { ref }),
    status: async (options) => call("status", checked("status", options)),
    async diff(from, options) {
      const { to, ...rest } = checked("diff", options);
      return call("compare", rest, {
        from: stored(from),
        to: to === undefined ? { kind: "folder" } : stored(to),
      });
    },
    read: async (ref, path, options) =>
      new Uint8Array((await call("read", checked("read", options), { side: stored(ref), path })).bytes),
    brief: async (options) => (await call("brief", checked("brief", options))).text,
    restore: async (ref, options) => write("restore", checked("restore", options), { ref }),
    async revert(ref, options) {
      const { turn, ...rest } = checked("revert", options);
      return write("revert", rest, { what: { kind: turn ? "turn" : "checkpoint", ref } });
    },
    undo: async (options) => write("undo", checked("undo", options)),
    redo: async (options) => write("redo", checked("redo", options)),
    threads: async (options) => call("threads", checked("threads", options)),
    async fork(name, options) {
      const { into, ...rest } = checked("fork", options);
      return write("fork", rest, { name, into: into && resolve(into) });
    },
    switchThread: async (name, options) => write("switchThread", checked("switchThread", options), { name }),
    merge: async (name, options) => write("merge", checked("merge", options), { name }),
    label: async (ref, label, options) => call("label", checked("label", options), { ref, label }),
    async pin(ref, options) {
      const { pinned = true, ...rest } = checked("pin", options);
      return call("pin", rest, { ref, pinned });
    },
    delete: async (ref, options) => call("delete", checked("delete", options), { ref }),
    prune: async (options) => call("prune", checked("prune", options)),
    previewExport: async (options) => call("previewExport", checked("previewExport", options)),
    exportBundle: async (file, options) =>
      call("exportBundle", checked("exportBundle", options), { file: absolute(file) }),
    importBundle: async (file, options) =>
      call("importBundle", checked("importBundle", options), { file: absolute(file) }),
    async push(options) {
      const { remote, ...rest } = checked("push", options);
      return call("push", rest, { name: remote, passwords: passwordsIn(process.env) });
    },
    async pull(options) {
      const { remote, ...rest } = checked("pull", options);
      return call("pull", rest, { name: remote, passwords: passwordsIn(process.env) });
    },
    onChange: (listener) => client.onChange(parseOrExplain(callback, listener, "listener")),
    close: () => client.close(),
  };
}

function checked<Options extends CallOptions>(method: Method, options: Options = {} as Options): Options {
  parseOrExplain(z.strictObject(SHAPES[method]), options, `options of ${method}`);
  return options;
}

function absolute(file: unknown): string {
  return resolve(parseOrExplain(z.string().min(1, "must not be empty"), file, "file"));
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
