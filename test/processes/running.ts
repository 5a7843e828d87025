// Starts real processes, and stops them at moments chosen by what they have done so far.
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { Cli } from "../support/cli";
import type { Scratch } from "../support/scratch";
import { propertyOptions } from "../support/seeded";

export interface Tripwire {
  /** Which steps count. See tripwire.cjs. */
  match: RegExp;
  /** Without it, the steps are only listed. */
  nth?: number;
  signal?: "SIGKILL" | "SIGSTOP";
}

/** Every step that changes something on disk, except the lock's heartbeat, which goes by the clock. */
export const ANY_CHANGE = /^(?!open |write .*\/locks\/)\w+ \//;

const logOf = (scratch: Scratch) => join(scratch.root, "steps.json");

export function tripwireEnv(scratch: Scratch, { match, ...rest }: Tripwire) {
  return {
    NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, "tripwire.cjs"))}`,
    TRIPWIRE: JSON.stringify({ match: match.source, ...rest, log: logOf(scratch) }),
  };
}

export async function endOf(child: ChildProcess) {
  const [stdout, stderr, [status, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { stdout, stderr, status, signal };
}

export function start(scratch: Scratch, args: string[], env = {}) {
  return new Cli(scratch).start(["--json", "--yes", ...args], { env });
}

/** The JSON of a command that must succeed. Unlike `Cli.json`, it lets other work go on meanwhile. */
export async function succeed(scratch: Scratch, args: string[], env = {}) {
  const { status, stdout, stderr } = await endOf(start(scratch, args, env));
  assert.deepEqual([status, stderr], [0, ""], `checkpoint ${args.join(" ")}\n${stderr}${stdout}`);
  return JSON.parse(stdout);
}

function loggedSteps(scratch: Scratch): string[] {
  return JSON.parse(fs.readFileSync(logOf(scratch), "utf8"));
}

/** Runs a command to its end, and lists the changes that it made. */
export async function stepsOf(scratch: Scratch, args: string[]) {
  await succeed(scratch, args, tripwireEnv(scratch, { match: ANY_CHANGE }));
  return loggedSteps(scratch);
}

/** Gives the step that the command died at. */
export async function killAt(scratch: Scratch, args: string[], tripwire: Tripwire) {
  const { signal, stdout } = await endOf(start(scratch, args, tripwireEnv(scratch, tripwire)));
  assert.deepEqual({ signal, stdout }, { signal: "SIGKILL", stdout: "" }, `it outlived step ${tripwire.nth}`);
  return loggedSteps(scratch).at(-1);
}

/** Kills a command from outside, as soon as its work shows. */
export async function killWhen(scratch: Scratch, args: string[], hasProgressed: () => boolean) {
  const child = start(scratch, args);
  const ended = endOf(child);
  await until(() => child.exitCode !== null || hasProgressed());
  child.kill("SIGKILL");
  const { signal, stdout } = await ended;
  assert.deepEqual({ signal, stdout }, { signal: "SIGKILL", stdout: "" }, "it ended before it was killed");
}

export async function until(isSo: () => boolean) {
  for (const timeUp = AbortSignal.timeout(50_000); !isSo(); await pause(1)) timeUp.throwIfAborted();
}

/** `T` is stopped, and `Z` is dead and not yet reaped. */
export function stateOf(pid: number) {
  const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
  return stat[stat.lastIndexOf(")") + 2];
}

/** Seeded moments from `first` to `last`, one from each equal stretch, so that a few still cover the range. */
export function moments(count: number, first: number, last: number) {
  const options = propertyOptions(count);
  const stretch = (last - first + 1) / options.numRuns;
  const offsets = fc.sample(fc.noBias(fc.nat(999)), options);
  return [...new Set(offsets.map((offset, index) => first + Math.floor((index + offset / 1000) * stretch)))];
}
