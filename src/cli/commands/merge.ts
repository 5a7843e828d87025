import { Option } from "commander";
import { STATE_STRATEGIES, type StateStrategy } from "../../model/travel";
import type { CommandDefinition } from "../command";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import { oneOf } from "../input/option-values";
import { readSettling, retryOf, settlingOptions, type SettlingOptions } from "../settling";

interface MergeOptions extends WriteOptions, SettlingOptions {
  state?: StateStrategy;
}

export const merge: CommandDefinition<[name: string], MergeOptions> = {
  name: "merge",
  operands: "<NAME>",
  summary: "bring another thread's work into this one",
  json: "outcome",
  details: `Strategies for the session state:
  merge      combine both; where they clash, this thread's value stays (default)
  overwrite  take the other thread's
  preserve   keep this thread's
  error      combine both; a clash is a conflict`,
  options: [
    ...settlingOptions("the other thread's version"),
    new Option("--state <STRATEGY>", STATE_STRATEGIES.join(", ")).argParser(oneOf(STATE_STRATEGIES)),
    DRY_RUN,
  ],
  async run(invocation, [name], options) {
    const { state } = options;
    const settling = await readSettling(invocation, options);
    const retry = retryOf(invocation, settling, () => ["merge", name]);
    return writeFolder(invocation, options, {
      wording: {
        kind: "merge",
        subject: () => name,
        isBetweenThreads: true,
        retry: (plan, choice) => retry(plan, { ...choice, state: choice.state ?? state }),
      },
      call: (stage) => invocation.call("merge", { name, state, ...settling, ...stage }),
    });
  },
};
