import * as vscode from "vscode";
import { explain, hasCode } from "../../model/errors";
import { joinAdvice } from "../../model/remedy";
import type { Pulled, Pushed, RemoteStatus } from "../../model/sharing";
import { remoteName } from "../../model/operations/sharing";
import { describePushed, describeSending, REMOTE_KEEPS } from "../../model/wording/sharing";
import { plural } from "../../model/wording";
import {
  changeWithApproval,
  pushWithApproval,
  type Caller,
  type RemoteChoices,
} from "../../service/tasks/remote-approval";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { announceArrival } from "../sharing/arrival";
import { agreeToSend, offerToSave } from "../sharing/outgoing";
import type { RemotePasswords } from "../sharing/passwords";
import { askChange, askPassword, chooseRemote } from "../sharing/remote-questions";
import { readTypedUrl } from "../sharing/typed-url";
import type { StoragePanel } from "../storage/storage-panel";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { answerTo, askAndApply, askInDialog } from "../ui/questions";
import type { Buttons } from "../ui/remedies";
import { offer } from "../ui/run-command";
import { requireTrustForRemotes } from "../ui/trust";
import type { Arguments } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

const URL_QUESTION = {
  title: "Add Remote",
  prompt: "A directory, or the URL of a PostgreSQL or Redis server. A password in it goes to secret storage.",
  placeholder: "postgres://user@host/database?project=shop, redis://host or /mnt/shared/checkpoints",
};

export function remoteCommands(
  folders: Folders,
  passwords: RemotePasswords,
  panel: StoragePanel,
  notifier: Notifier,
): Commands {
  /** The storage page measures the whole store, which no command waits for. */
  async function refresh(folder: TrackedFolder): Promise<void> {
    await folder.refresh();
    void panel.refresh();
  }

  /** Calls the remote, so that a wrong address or password shows now. `done` is a sentence. */
  async function announceReach(folder: TrackedFolder, { name }: RemoteStatus, done: string): Promise<void> {
    try {
      const { checkpoints } = await callerIn(folder, `calling ${name}`)("probeRemote", { name });
      const given = { folder: folder.key, remote: name };
      const buttons: Buttons = {
        Push: offer("push", given),
        ...(checkpoints > 0 && { Pull: offer("pull", given) }),
      };
      notifier.info(`${done} It holds ${plural(checkpoints, "checkpoint")}.`, buttons);
    } catch (error) {
      notifier.error(error, done);
    }
  }

  async function change(folder: TrackedFolder, name: string, choices: RemoteChoices): Promise<RemoteStatus> {
    const call = callerIn(folder, `preparing ${name}`);
    const agree = agreeToSend(folder, "Start Mirror");
    return changeWithApproval(call, name, choices, (plan) =>
      agree(plan).catch((error: unknown) => {
        const state = plan.remote.mirror ? "paused until you agree to a push" : "off";
        if (hasCode(error, "CANCELLED"))
          notifier.info(`Nothing was sent. The mirror to ${name} is ${state}.`);
        throw error;
      }),
    ).finally(() => refresh(folder));
  }

  async function addRemote(given: Arguments): Promise<RemoteStatus> {
    requireTrustForRemotes();
    const folder = await chooseFolder(folders, given);
    const { mirror, threads, prompts, ignored, sameProject } = given;
    const name = given.remote ?? (await askName(await folder.call("remotes", {})));
    const added = await askAndApply(given.url, URL_QUESTION, async (typed) => {
      const { url, password } = readTypedUrl(typed);
      const remote = await folder.call("addRemote", { name, url, threads, prompts, ignored, sameProject });
      if (password !== undefined) await passwords.set(remote.url, password);
      return remote;
    }).finally(() => refresh(folder));
    if (given.confirm !== false) await announceReach(folder, added, `Added the remote ${name}.`);
    return mirror ? change(folder, name, { mirror }) : added;
  }

  async function push(given: Arguments): Promise<Pushed> {
    requireTrustForRemotes();
    const { folder, remote } = await chooseRemote(folders, given, "Choose the remote to push to");
    const { name } = remote;
    const call = callerIn(folder, `pushing to ${name}`);
    if (given.confirm !== false) await offerToSave(folder, notifier, "Push");
    const input = { name, check: given.check ? ("all" as const) : undefined };
    const pushed = await pushWithApproval(call, input, agreeToSend(folder, "Push")).finally(() =>
      refresh(folder),
    );
    const message = joinAdvice([describePushed(pushed), ...pushed.warnings.map(explain)]);
    if (pushed.warnings.length > 0) notifier.warn(message, {}, folder.key);
    else notifier.info(message);
    return pushed;
  }

  async function pull(given: Arguments): Promise<Pulled> {
    requireTrustForRemotes();
    const { folder, remote } = await chooseRemote(folders, given, "Choose the remote to pull from");
    const pulled = await callerIn(folder, `pulling from ${remote.name}`)("pull", {
      name: remote.name,
    }).finally(() => refresh(folder));
    await announceArrival(folder, pulled, remote.name, notifier);
    for (const warning of pulled.warnings) notifier.warn(explain(warning), {}, folder.key);
    return pulled;
  }

  async function setRemotePassword(given: Arguments): Promise<RemoteStatus> {
    requireTrustForRemotes();
    const { folder, remote } = await chooseRemote(folders, given, "Choose the remote whose password to set");
    const password = given.password ?? (await askPassword(remote));
    await passwords.set(remote.url, password);
    if (password === "") notifier.info(`Removed the password of ${remote.name}.`);
    else if (given.confirm !== false)
      await announceReach(folder, remote, `Stored the password of ${remote.name}.`);
    return remote;
  }

  async function remove(
    folder: TrackedFolder,
    { name, url }: RemoteStatus,
    asks: boolean,
  ): Promise<RemoteStatus> {
    if (asks)
      await askInDialog({
        question: `Remove the remote ${name}?`,
        paragraphs: [url, REMOTE_KEEPS],
        buttons: ["Remove"],
      });
    const removed = await folder.call("removeRemote", { name });
    await refresh(folder);
    const others = await Promise.all(
      folders.all.filter(({ hasRemotes }) => hasRemotes).map((each) => each.call("remotes", {})),
    );
    if (!others.flat().some((other) => other.url === url)) await passwords.set(url, "");
    notifier.info(`Removed the remote ${name}. ${REMOTE_KEEPS}`);
    return removed;
  }

  async function manageRemotes(given: Arguments): Promise<RemoteStatus> {
    const { folder, remote } = await chooseRemote(folders, given, "Choose the remote to change");
    const isGiven =
      (given.mirror ??
        given.threads ??
        given.prompts ??
        given.ignored ??
        given.sameProject ??
        given.remove) !== undefined;
    const wanted = isGiven ? given : await askChange(remote);
    if (wanted === "password") return setRemotePassword({ folder: folder.key, remote: remote.name });
    if (wanted === "check") {
      await push({ folder: folder.key, remote: remote.name, check: true });
      return (await folder.call("remotes", {})).find(({ name }) => name === remote.name) ?? remote;
    }
    if (wanted.remove) return remove(folder, remote, given.confirm !== false);
    const { mirror, threads, prompts, ignored, sameProject } = wanted;
    // Sending less must be possible anywhere.
    if (mirror || threads || prompts || ignored || sameProject) requireTrustForRemotes();
    const changed = await change(folder, remote.name, { mirror, threads, prompts, ignored, sameProject });
    notifier.info(`${changed.name} is now: ${describeSending(changed)}.`);
    return changed;
  }

  return { addRemote, push, pull, setRemotePassword, manageRemotes };
}

/** Calls whose progress is shown, and can be cancelled. */
function callerIn(folder: TrackedFolder, doing: string): Caller {
  return (name, input) =>
    withProgress(`Checkpoint: ${doing}`, (options) => folder.call(name, input, options));
}

/** The first remote needs no name of the user's. */
async function askName(existing: readonly RemoteStatus[]): Promise<string> {
  if (existing.length === 0) return "origin";
  const validateInput = (typed: string): string | undefined => {
    if (existing.some(({ name }) => name.toLowerCase() === typed.trim().toLowerCase()))
      return "That name is taken.";
    const problem = remoteName.safeParse(typed.trim()).error?.issues[0]?.message;
    return problem && `A name ${problem}.`;
  };
  const options = { title: "Add Remote", placeHolder: "A name for it, such as: team", validateInput };
  return (await answerTo(vscode.window.showInputBox(options))).trim();
}
