import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { RemoteStatus } from "../../model/sharing";
import { describeHealth } from "../../model/wording/sharing";
import type { Arguments } from "../commands/arguments";
import { chooseFolder } from "../commands/choose-folder";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { plainText } from "../ui/plain-text";
import { answerTo } from "../ui/questions";

export type RemoteChange = Pick<
  Arguments,
  "mirror" | "threads" | "prompts" | "ignored" | "sameProject" | "remove"
>;

type Item = vscode.QuickPickItem & { change: RemoteChange | "threads" | "password" | "check" };

/** The remote that the arguments name, the only one, or one that the user picks. */
export async function chooseRemote(
  folders: Folders,
  given: Arguments,
  placeHolder: string,
): Promise<{ folder: TrackedFolder; remote: RemoteStatus }> {
  const [only, second] = folders.all.filter(({ hasRemotes }) => hasRemotes);
  const folder = await chooseFolder(folders, { folder: given.folder ?? (second ? undefined : only?.key) });
  const all = await folder.call("remotes", {});
  if (all.length === 0) {
    const advice = advise`Add one with ${{ kind: "addRemote" }}.`;
    throw new CheckpointError("NOTHING_TO_DO", `${folder.name} has no remote.`, advice);
  }
  if (given.remote !== undefined || all.length === 1) {
    const remote = all.find(({ name }) => name === (given.remote ?? name));
    if (remote) return { folder, remote };
    // What was given may be a URL with a password.
    const hint = `Choose from: ${all.map(({ name }) => name).join(", ")}.`;
    throw new CheckpointError("INVALID_INPUT", `${folder.name} has no remote of that name.`, hint);
  }
  const items = all.map((remote) => ({
    label: remote.name,
    description: describeHealth(remote),
    detail: plainText(remote.url),
    iconPath: new vscode.ThemeIcon(remote.failure ? "warning" : "cloud"),
    remote,
  }));
  return { folder, remote: (await answerTo(vscode.window.showQuickPick(items, { placeHolder }))).remote };
}

export async function askChange(remote: RemoteStatus): Promise<RemoteChange | "password" | "check"> {
  const { name, url, mirror, threads, prompts, ignored } = remote;
  const item = (icon: string, label: string, now: string, change: Item["change"]): Item => ({
    label,
    description: plainText(now),
    iconPath: new vscode.ThemeIcon(icon),
    change,
  });
  const sent = (isSent: boolean): string => (isSent ? "now sent" : "now left behind");
  const items = [
    ...(remote.failure?.code === "REMOTE_UNRELATED"
      ? [item("link", "Accept as This Project", "its files look unrelated", { sameProject: true })]
      : []),
    ...(mirror && !remote.approved ? [item("sync", "Resume Mirror…", "now paused", { mirror })] : []),
    mirror
      ? item("sync-ignored", "Stop Mirror", "push only when asked", { mirror: false })
      : item("sync", "Start Mirror…", "push in the background", { mirror: true }),
    item("filter", "Choose Threads…", `now ${threads.join(", ") || "all"}`, "threads"),
    item("comment", `${prompts ? "Stop Sending" : "Send"} Prompts`, sent(prompts), { prompts: !prompts }),
    item("file", `${ignored ? "Stop Sending" : "Send"} Ignored and Secret Files`, sent(ignored), {
      ignored: !ignored,
    }),
    ...(url.startsWith("file:") ? [] : [item("key", "Set Password…", "", "password")]),
    item("verified", "Check and Mend", "push, and read all of it back", "check"),
    item("trash", "Remove…", "", { remove: true }),
  ];
  const options = {
    title: plainText(`${name}: ${url}`),
    placeHolder: `Choose what to change (${describeHealth(remote)})`,
  };
  const { change } = await answerTo(vscode.window.showQuickPick(items, options));
  return change === "threads" ? { threads: await askThreads(remote) } : change;
}

async function askThreads({ name, threads }: RemoteStatus): Promise<string[]> {
  const typed = await answerTo(
    vscode.window.showInputBox({
      title: `Threads of ${name}`,
      prompt: "Names with commas between them, where * is any text. Leave it empty for all.",
      placeHolder: "main, feature-*",
      value: threads.join(", "),
    }),
  );
  return typed.split(",").flatMap((pattern) => pattern.trim() || []);
}

export function askPassword({ name, url }: RemoteStatus): Promise<string> {
  return answerTo(
    vscode.window.showInputBox({
      title: `Password of ${name}`,
      prompt: plainText(
        `For ${url}. It is kept in the editor's secret storage. Leave it empty to remove it.`,
      ),
      password: true,
      ignoreFocusOut: true,
    }),
  );
}
