import assert from "node:assert/strict";
import { once } from "node:events";
import type { Cli, RunOptions } from "../support/cli";
import { eventually } from "../host/eventually";

/** Call once in a `describe`, before `useCli`: starts commands that keep running, and kills those that are left. */
export function useBackground() {
  const started = [];
  afterEach(() => Promise.all(started.splice(0).map((command) => command.stop("SIGKILL"))));
  return (cli: Cli, args: string[], options?: RunOptions) => {
    const child = cli.start(args, options);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const ended = once(child, "close").then(([status]) => ({ status, ...output }));
    const command = {
      child,
      output,
      ended,
      prints: (text: RegExp) => eventually(() => assert.match(output.stdout + output.stderr, text)),
      stop: (signal: NodeJS.Signals) => (child.kill(signal), ended),
    };
    started.push(command);
    return command;
  };
}

export function historyOf(cli: Cli) {
  return cli
    .json(["list"])
    .map(({ type, label }) => `${type} ${label}`)
    .reverse();
}
