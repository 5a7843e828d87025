import { Option } from "commander";
import type { RemoteStatus } from "../../model/sharing";
import { describeHealth, describeSending, REMOTE_KEEPS } from "../../model/sharing-wording";
import { changeWithApproval, type RemoteChoices } from "../../service/remote-approval";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { agreeToSend, checkRemoteName } from "../sharing";
import { fields, table } from "../text/layout";
import { styled } from "../text/line";
import { describeRemote, remoteWarnings } from "../text/sharing";

interface RemoteOptions extends Omit<RemoteChoices, "threads"> {
  threads?: string[] | false;
}

export const remote: CommandDefinition<[action?: string, name?: string, url?: string], RemoteOptions> = {
  name: "remote",
  operands: "[ACTION] [NAME] [URL]",
  usage: `[list]
       checkpoint remote add NAME URL [options]
       checkpoint remote set NAME [options]
       checkpoint remote remove NAME`,
  summary: "list, add, change or remove the places that history is pushed to",
  details: `A URL is one of:
  file:///mnt/shared/checkpoints?project=shop
  postgres://user@host/database?project=shop
  redis://host?project=shop
It holds no password. That is read from CHECKPOINT_PASSWORD_<NAME>.`,
  options: [
    new Option("--mirror", "push in the background, once you have agreed"),
    new Option("--no-mirror", "push only when asked"),
    new Option("--threads <PATTERN...>", "push and pull only these threads; * is any text"),
    new Option("--no-threads", "drop that filter"),
    new Option("--prompts", "send prompts and transcripts"),
    new Option("--no-prompts", "leave them behind (default)"),
    new Option("--ignored", "send captured files that git ignores"),
    new Option("--no-ignored", "leave them behind (default)"),
  ],
  async run(invocation, [action = "list", name, url], options) {
    const hasChoices = Object.keys(options).length > 0;
    const choices = { ...options, threads: options.threads === false ? [] : options.threads };
    if (action === "list" && name === undefined && !hasChoices) return list(invocation);
    if (name !== undefined && ["add", "set", "remove"].includes(action)) {
      checkRemoteName(name);
      if (action === "add" && url !== undefined) return add(invocation, name, url, choices);
      if (action === "set" && url === undefined && hasChoices)
        return describe(invocation, "Changed", await change(invocation, name, choices, "was changed"));
      if (action === "remove" && url === undefined && !hasChoices) {
        const removed = await invocation.call("removeRemote", { name });
        return { json: removed, text: [`Removed the remote ${removed.name}. ${REMOTE_KEEPS}`] };
      }
    }
    // The operands are not quoted, since one may hold a password.
    throw usageError(
      "That is no way to use `remote`.",
      "Use `remote`, `remote add NAME URL [options]`, `remote set NAME OPTIONS` or `remote remove NAME`.",
    );
  },
};

async function list(invocation: Invocation): Promise<Report> {
  const all = await invocation.call("remotes", {});
  if (all.length === 0)
    return {
      json: all,
      text: [`No remotes. Add one with: ${invocation.spell("remote", "add", "NAME", "URL")}`],
    };
  const headings = ["NAME", "STATE", "SENDS", "URL"].map((heading) => styled("dim", heading));
  return { json: all, text: [...table([headings, ...all.map(describeRemote)]), ...remoteWarnings(all)] };
}

async function add(
  invocation: Invocation,
  name: string,
  url: string,
  { mirror, ...choices }: RemoteChoices,
): Promise<Report> {
  const added = await invocation.call("addRemote", { name, url, ...choices });
  return describe(
    invocation,
    "Added",
    mirror ? await change(invocation, name, { mirror }, "was added") : added,
  );
}

/** `done` is what has happened to the remote whatever the answer. */
async function change(
  invocation: Invocation,
  name: string,
  choices: RemoteChoices,
  done: string,
): Promise<RemoteStatus> {
  const agree = agreeToSend(invocation, {
    startsMirror: true,
    refusal: ({ remote: now }) => ({
      state: now.mirror
        ? `The remote ${name} ${done}, and its mirror is paused.`
        : `The remote ${name} is set up (${describeSending(now)}), and its mirror is off.`,
      command: `${invocation.spell("remote", "set", name)} --mirror`,
    }),
  });
  const changed = await changeWithApproval(invocation.call.bind(invocation), name, choices, agree);
  if (changed.mirror) await invocation.cleanUpLater();
  return changed;
}

function describe(invocation: Invocation, verb: string, status: RemoteStatus): Report {
  const { name, url, mirror, passwordVariable } = status;
  const text = [
    `${verb} the remote ${name}`,
    ...fields({
      URL: url,
      Sends: describeSending(status),
      State: describeHealth(status),
      Password: url.startsWith("file:") ? null : `read from ${passwordVariable}, if it needs one`,
      Push: mirror ? null : invocation.spell("push", name),
      Pull: invocation.spell("pull", name),
    }),
  ];
  return { json: status, text };
}
