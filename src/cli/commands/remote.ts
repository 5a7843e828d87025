import { resolve } from "node:path";
import { Option } from "commander";
import { isFaultOfRemote, type RemoteStatus } from "../../model/sharing";
import { describeHealth, describeSending, REMOTE_KEEPS } from "../../model/wording/sharing";
import { changeWithApproval, type RemoteChoices } from "../../service/tasks/remote-approval";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { agreeToSend, checkRemoteName } from "../sharing";
import { fields, listing } from "../text/layout";
import { describeRemote, remoteWarnings } from "../text/sharing";

interface RemoteOptions extends Omit<RemoteChoices, "threads"> {
  threads?: string[] | false;
}

const CHOICES = [
  new Option("--mirror", "push in the background, once you have agreed"),
  new Option("--no-mirror", "push only when asked"),
  new Option("--threads <PATTERN...>", "push and pull only these threads; * is any text"),
  new Option("--no-threads", "drop that filter"),
  new Option("--prompts", "send prompts; with --ignored, transcripts too"),
  new Option("--no-prompts", "leave them behind (default)"),
  new Option("--ignored", "send ignored files, and secrets such as .env"),
  new Option("--no-ignored", "leave them behind (default)"),
  new Option("--same-project", "accept its history as this project's, though the files look unrelated"),
];

const add: CommandDefinition<[name: string, url: string], RemoteOptions> = {
  name: "add",
  operands: "<NAME> <URL>",
  summary: "add a remote",
  json: "remote",
  details: `A URL is one of:
  file:///mnt/shared/checkpoints?project=shop, or just the path
  postgres://user@host/database?project=shop
  redis://host?project=shop
It holds no password. That is read from CHECKPOINT_PASSWORD_<NAME>.`,
  options: CHOICES,
  async run(invocation, [name, typed], options) {
    checkRemoteName(name);
    // A bare word is more likely a URL that lacks its start than a directory.
    const url = /^\.\.?([/\\]|$)/.test(typed) ? resolve(typed) : typed;
    const { mirror, ...choices } = choicesOf(options);
    const added = await invocation.call("addRemote", { name, url, ...choices });
    return describe(
      invocation,
      "Added",
      mirror ? await change(invocation, name, { mirror }, "was added") : added,
    );
  },
};

const set: CommandDefinition<[name: string], RemoteOptions> = {
  name: "set",
  operands: "<NAME>",
  summary: "change what a remote is sent, and when",
  json: "remote",
  options: CHOICES,
  async run(invocation, [name], options) {
    checkRemoteName(name);
    if (Object.keys(options).length === 0)
      throw usageError("No option says what to change.", "`checkpoint remote set --help` lists them.");
    return describe(invocation, "Changed", await change(invocation, name, choicesOf(options), "was changed"));
  },
};

const remove: CommandDefinition<[name: string]> = {
  name: "remove",
  operands: "<NAME>",
  summary: "stop using a remote",
  json: "remote",
  async run(invocation, [name]) {
    checkRemoteName(name);
    const removed = await invocation.call("removeRemote", { name });
    return { json: removed, text: [`Removed the remote ${removed.name}. ${REMOTE_KEEPS}`] };
  },
};

export const remote: CommandDefinition<[]> = {
  name: "remote",
  summary: "list the places that history is pushed to",
  json: "remote[]",
  subcommands: [{ name: "list", summary: "list them, as with no command", run: list }, add, set, remove],
  run: list,
};

function choicesOf(options: RemoteOptions): RemoteChoices {
  return { ...options, threads: options.threads === false ? [] : options.threads };
}

async function list(invocation: Invocation): Promise<Report> {
  await probeDirectories(invocation);
  const all = await invocation.call("remotes", {});
  if (all.length === 0)
    return {
      json: all,
      text: [`No remotes. Add one with: ${invocation.spell("remote", "add", "NAME", "URL")}`],
    };
  return {
    json: all,
    text: [...listing(["NAME", "STATE", "SENDS", "URL"], all.map(describeRemote)), ...remoteWarnings(all)],
  };
}

/** A directory is asked at no cost in network or passwords. What a probe finds becomes the remote's state. */
async function probeDirectories(invocation: Invocation): Promise<void> {
  const directories = (await invocation.call("remotes", {})).filter(({ url }) => url.startsWith("file:"));
  for (const { name } of directories)
    await invocation.call("probeRemote", { name }).catch((error: unknown) => {
      if (!isFaultOfRemote(error)) throw error;
    });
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
      command: invocation.spell("remote", "set", name, "--mirror"),
    }),
  });
  const changed = await changeWithApproval(invocation.call.bind(invocation), name, choices, agree);
  if (changed.mirror) await invocation.startUpkeep();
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
