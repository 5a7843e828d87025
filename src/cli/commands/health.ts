import { Option } from "commander";
import { agentFindings } from "../../agents/connect";
import { adviceOf } from "../../model/errors";
import type { Finding } from "../../model/health";
import { describeDiagnosis, describeVerification } from "../../model/wording/health";
import { passwordsIn } from "../../model/sharing";
import type { CommandDefinition } from "../command";
import { EXIT } from "../report";
import { section, table } from "../text/layout";
import { advised, styled, type Style } from "../text/line";

const STATUS_STYLES: Record<Finding["status"], Style> = { ok: "green", warning: "yellow", failed: "red" };
const MAX_PROBLEMS = 100;

export const verify: CommandDefinition<[], { repair?: boolean; ifDue?: boolean }> = {
  name: "verify",
  summary: "read the whole history and name what is damaged",
  json: "{ok, damaged: ids, problems, checked, healed, repairs}",
  details: "Exits 1 on damage. A repair removes nothing, and never writes to the folder.",
  options: [
    new Option("--repair", "rebuild the indexes, and heal content from the folder or from remotes"),
    new Option("--if-due", "only take the background scrub's next step, if one is due").hideHelp(),
  ],
  async run(invocation, _, { repair, ifDue }) {
    if (ifDue) return { json: await invocation.call("scrub", { ifDue }), text: [] };
    const result = await invocation.call("verify", { repair, passwords: passwordsIn(process.env) });
    const { spell } = invocation;
    const wayOut = repair
      ? [
          `If you have a file's lost version, put it in the folder and repeat: ${spell("verify", "--repair")}`,
          `A damaged checkpoint's other files can be restored by name: ${spell("restore", "REF", "--", "PATH")}`,
          `To give one up: ${spell("delete", "REF")}`,
        ]
      : [`To heal what can be healed, removing nothing: ${spell("verify", "--repair")}`];
    const headline = styled(result.ok ? "green" : "red", describeVerification(result));
    const problems = section(
      headline,
      result.problems,
      ({ checkpoint, message }) => [styled("cyan", checkpoint ?? "store"), message],
      MAX_PROBLEMS,
    );
    return {
      json: result,
      text: [...result.repairs, ...(result.problems.length === 0 ? [headline] : [...problems, ...wayOut])],
      exitCode: result.ok ? EXIT.done : EXIT.failed,
    };
  },
};

export const doctor: CommandDefinition<[]> = {
  name: "doctor",
  summary: "check quickly that the folder is protected",
  json: "{ok, checks: [{name, status, message, hint}]}",
  details: "Exits 1 if a check failed. Warnings do not count.",
  async run(invocation) {
    const folder = await invocation.call("doctor", { passwords: passwordsIn(process.env) });
    // A history that failed its checks may not open, and the checks already say why.
    const { sessions = [], warnings = [] } = folder.ok ? await invocation.call("overview", {}) : {};
    const agents = agentFindings({ folder: invocation.folder, environment: process.env }, sessions);
    const hint = `To dismiss it: ${invocation.spell("status", "--dismiss")}`;
    const hooks = warnings
      .filter(({ code }) => code === "HOOK_FAILED")
      .map(({ message }): Finding => ({ name: "Hooks", status: "warning", message, hint }));
    const checks = [...folder.checks, ...agents, ...hooks];
    const result = { ok: checks.every(({ status }) => status !== "failed"), checks };
    const rows = result.checks.flatMap(({ name, status, message, ...wayOut }) => [
      [styled(STATUS_STYLES[status], status), name, message],
      ...(adviceOf(wayOut) ? [["", "", advised(adviceOf(wayOut))]] : []),
    ]);
    return {
      json: result,
      text: [...table(rows), describeDiagnosis(result)],
      exitCode: result.ok ? EXIT.done : EXIT.failed,
    };
  },
};
