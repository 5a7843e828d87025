import { adviceOf } from "../../model/errors";
import type { Diagnosis, Verification } from "../../model/health";
import { describeDiagnosis, describeVerification } from "../../model/health-wording";
import { remediesForAgents, withAgents } from "../agents/diagnosis";
import type { Folders } from "../folders/folders";
import { diagnosisText, verificationText } from "../health/report-text";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { buttonsFor } from "../ui/remedies";
import type { Reports } from "../ui/reports";
import type { Arguments } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

export function healthCommands(folders: Folders, reports: Reports, notifier: Notifier): Commands {
  async function verify(given: Arguments, repair: boolean): Promise<Verification> {
    const folder = await chooseFolder(folders, given);
    const result = await withProgress(
      `Checkpoint: ${repair ? "repairing" : "verifying"} the history of ${folder.name}`,
      (options) => folder.call("verify", { repair }, options),
    );
    folder.damaged = new Set(result.damaged);
    await folder.refresh();
    const show = reports.publish(`History of ${folder.name}`, verificationText(folder.key, result, repair));
    const message = `${folder.name}: ${describeVerification(result)}`;
    if (result.ok) notifier.info(message, repair ? { "Show Details": show } : {});
    else if (repair) notifier.warn(`${message} The repair could do no more.`, { "Show Details": show });
    else notifier.warn(message, { ...buttonsFor([{ kind: "repair" }], folder.key), "Show Details": show });
    return result;
  }

  async function doctor(given: Arguments): Promise<Diagnosis> {
    const folder = await chooseFolder(folders, given);
    const own = await withProgress(`Checkpoint: checking ${folder.name}`, (options) =>
      folder.call("doctor", {}, options),
    );
    await folder.refresh();
    const result = withAgents(own, folder);
    const show = reports.publish(`Doctor for ${folder.name}`, diagnosisText(folder.key, result));
    const worst = ["failed", "warning"].flatMap((wanted) =>
      result.checks.filter(({ status }) => status === wanted),
    )[0];
    const message = `${folder.name}: ${describeDiagnosis(result)}`;
    const buttons = {
      ...buttonsFor(worst && adviceOf(worst), folder.key),
      ...buttonsFor(folder.protection.remedies, folder.key),
      ...remediesForAgents(folder),
      "Show Details": show,
    };
    if (worst) notifier.warn(`${message} ${worst.message}`, buttons);
    else notifier.info(message, buttons);
    return result;
  }

  return { verify: (given) => verify(given, false), repair: (given) => verify(given, true), doctor };
}
