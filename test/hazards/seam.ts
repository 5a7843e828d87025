// Watches the engine's disk calls, and lets a test act at an exact moment between two of them.
import assert from "node:assert/strict";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import type { Session } from "../support/engine";

export interface Call {
  name: string;
  /** Relative when it is in the folder. For a descriptor, the file's. */
  path: string;
}

const WRITING_CALLS = /^(create|update|write|truncate|mkdir|rmdir|unlink|rename|symlink|chmod|chown)$/;

export const isWrite = ({ name }: Call) => WRITING_CALLS.test(name);
export const isInFolder = ({ path }: Call) => !path.startsWith("/");

export class Seam {
  calls: Call[] = [];
  /** Runs before every call. */
  before: (call: Call) => void = () => {};

  /** Restarts the session's engine on a watched file system. */
  static async on(session: Session) {
    const seam = new Seam();
    const paths = new Map<unknown, string>();
    const watch =
      (method: string, real: (...args: unknown[]) => unknown) =>
      (...args: unknown[]) => {
        const subject = args[method === "symlink" ? 1 : 0];
        const path = paths.get(subject) ?? String(subject).replace(`${session.folder}/`, "");
        const call = {
          name: method === "open" && !/^read/.test(String(args[1])) ? String(args[1]) : method,
          path,
        };
        seam.calls.push(call);
        seam.before(call);
        const result = real(...args);
        if (method === "open") paths.set(result, path);
        return result;
      };
    const methods = Object.entries(nodeFileSystem).map(([method, real]) => [
      method,
      typeof real === "function" ? watch(method, real) : real,
    ]);
    await session.restart(Object.fromEntries(methods));
    return seam;
  }

  /** The calls that some work makes. */
  async record(work: () => Promise<unknown>) {
    this.calls = [];
    await work();
    return this.calls;
  }

  /** Does the work, and acts once, just before the first call that matches. */
  async interrupt<T>(isMoment: (call: Call) => boolean, act: () => void, work: () => Promise<T>) {
    let hasActed = false;
    this.before = (call) => {
      if (hasActed || !isMoment(call)) return;
      hasActed = true;
      act();
    };
    const result = await work();
    assert.ok(hasActed, "the moment never came");
    return result;
  }
}

/** The safety checkpoint is being committed, and nothing in the folder has been written yet. */
export const afterSafety = ({ name, path }: Call) => name === "sync" && path.endsWith("/journal");
