// Three turns of an agent on one file, reported through the real hook. The second breaks the test.
import { spawnSync } from "node:child_process";
import { claude } from "../agents/hook-payloads";
import type { Scratch } from "../support/scratch";
import { sendHooks } from "./agents";

const COMMAND = "node --test";

const LINES = {
  shipping: ["exports.shipping = () => 0;", "exports.shipping = () => 5;"],
  tax: ["exports.tax = (sum) => sum * 0.2;", "exports.tax = (sum) => sum * 2;"],
  coupon: ["exports.coupon = () => 0;", "exports.coupon = () => 10;"],
  byHand: ['exports.currency = "USD";', 'exports.currency = "EUR";'],
};
type Edit = keyof typeof LINES;

export function pricesWith(...edits: Edit[]) {
  return Object.entries(LINES)
    .map(([name, [before, after]]) => `// ${name}\n${edits.includes(name as Edit) ? after : before}\n`)
    .join("\n");
}

export function runTests({ folder, env }: Scratch) {
  return spawnSync(process.execPath, ["--test"], { cwd: folder, env }).status ?? 1;
}

/** The agent runs the test in its first and last turns only. */
export function takeThreeTurns(scratch: Scratch, lastPrompt: string) {
  const agent = claude(scratch.folder);
  const made: Edit[] = [];
  const turn = (prompt: string, edit: Edit, { runsTests }: { runsTests: boolean }) => {
    sendHooks(scratch, agent, agent.prompt(prompt));
    made.push(edit);
    scratch.write({ "prices.js": pricesWith(...made), [`notes/${edit}.md`]: `About ${edit}.\n` });
    sendHooks(scratch, agent, agent.edited("prices.js"), agent.edited(`notes/${edit}.md`));
    if (runsTests) {
      sendHooks(scratch, agent, agent.beforeShell(COMMAND));
      sendHooks(scratch, agent, agent.afterShell(COMMAND, runTests(scratch)));
    }
    sendHooks(scratch, agent, ...agent.stop(`Done: ${edit}.`));
  };
  scratch.write({
    "prices.js": pricesWith(),
    "prices.test.js": 'require("node:assert").equal(require("./prices").tax(100), 20);\n',
  });
  turn("Add shipping", "shipping", { runsTests: true });
  turn("Simplify the tax", "tax", { runsTests: false });
  turn(lastPrompt, "coupon", { runsTests: true });
}
