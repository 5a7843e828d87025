import type { FileSystem } from "../../../src/model/file-system";

type Method = Exclude<keyof FileSystem, "platform" | "overlapping">;

export interface Call {
  name: Method;
  /** For a descriptor, the path that it was opened by. For a rename, the new path. */
  path: string;
  args: unknown[];
}

/** Stands in for a call. It may `proceed`, with other arguments if it likes. */
export type Interceptor = (call: Call, proceed: (args?: unknown[]) => unknown) => unknown;

/** The same disk, with each call passing through `interceptor`. */
export function intercept(fs: FileSystem, interceptor: Interceptor) {
  const openPaths = new Map<unknown, string>();
  const method =
    (name: Method) =>
    (...args: unknown[]) => {
      const path = openPaths.get(args[0]) ?? String(args[name === "rename" || name === "symlink" ? 1 : 0]);
      return interceptor({ name, path, args }, (actual = args) => {
        if (name === "close") openPaths.delete(args[0]);
        const result: unknown = Reflect.apply(fs[name], fs, actual);
        if (name === "open") openPaths.set(result, path);
        return result;
      });
    };
  const methods: Partial<Record<Method, unknown>> = {};
  const get = (_: FileSystem, name: keyof FileSystem) =>
    name === "platform" ? fs.platform : name === "overlapping" ? undefined : (methods[name] ??= method(name));
  return { fs: new Proxy(fs, { get }), openPaths };
}
