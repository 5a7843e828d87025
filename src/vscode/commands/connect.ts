import * as vscode from "vscode";
import {
  applyPlan,
  connectedAgents,
  planConnect,
  planDisconnect,
  type ConfigChange,
  type ConnectPlan,
} from "../../agents/connect";
import { AGENT_TITLES, AGENTS, type AgentName } from "../../model/agents";
import { CheckpointError } from "../../model/errors";
import type { Arguments } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { answerTo, askInDialog, cancelled } from "../ui/questions";
import type { Reports } from "../ui/reports";
import { offer } from "../ui/run-command";
import { requireTrust } from "../ui/trust";
import { refreshLauncher } from "../agents/launcher";
import { placeOfFolder } from "../agents/place";

const CONNECT = {
  verb: "Connect",
  command: "connectAgent",
  plan: planConnect,
  effect:
    "Each of its turns will be saved, and it gets tools to save and restore. Your own entries are kept.",
  done: "is now connected to",
  needless: "was already connected to",
};
type Action = typeof CONNECT;

const DISCONNECT: Action = {
  verb: "Disconnect",
  command: "disconnectAgent",
  plan: planDisconnect,
  effect: "Its turns will no longer be saved. The history is kept.",
  done: "is no longer connected to",
  needless: "was not connected to",
};

/** Without the files' text, which may hold keys. */
interface Connected extends Omit<ConnectPlan, "changes"> {
  changes: Pick<ConfigChange, "path" | "summary">[];
}

export function connectCommands(
  context: vscode.ExtensionContext,
  folders: Folders,
  reports: Reports,
  notifier: Notifier,
): Commands {
  async function run(action: Action, given: Arguments): Promise<Connected> {
    requireTrust("it changes which programs an agent runs in this folder");
    const folder = await chooseFolder(folders, given);
    const place = placeOfFolder(folder);
    const agent = await chooseAgent(action, folder, given.agent);
    let plan = action.plan(place, agent);
    // A running agent rewrites its settings all the time, so the plan is made again after the answer.
    for (let approved = ""; given.confirm !== false && plan.changes.length > 0;) {
      if (describe(action, plan) === approved) break;
      await confirm(action, folder, plan);
      approved = describe(action, plan);
      plan = action.plan(place, agent);
    }
    if (action === CONNECT) refreshLauncher(context);
    applyPlan(place, plan);
    await folders.refresh();
    const state = plan.changes.length > 0 ? action.done : action.needless;
    const notes = [...(action === CONNECT ? whyNotSaved(folder) : []), ...plan.notes];
    notifier.info([`${AGENT_TITLES[agent]} ${state} ${folder.name}.`, ...notes].join(" "), {
      // Without a button VS Code shows only the first line, and the notes say what is left to do.
      ...(notes.length > 0 && {
        "Run Doctor": offer("doctor", { folder: folder.key }),
      }),
    });
    return { agent, notes, changes: plan.changes.map(({ path, summary }) => ({ path, summary })) };
  }

  async function confirm(action: Action, folder: TrackedFolder, plan: ConnectPlan): Promise<void> {
    const { verb, command } = action;
    const title = `${verb} ${AGENT_TITLES[plan.agent]}`;
    const files = filesOf(plan);
    const choice = await askInDialog({
      question: `${title} in ${folder.name}?`,
      paragraphs: [describe(action, plan)],
      buttons: [verb, ...(files.length > 0 ? ["Show Changes"] : [])],
      isHarmless: true,
    });
    if (choice === verb) return;
    const diffs = files.map(({ path, before, after }) => {
      const file = vscode.Uri.file(path);
      const side = (text: string | null, version: string): vscode.Uri | undefined =>
        text === null ? undefined : reports.put(file.path, text, version);
      return [file, side(before, "now"), side(after, "planned")];
    });
    await vscode.commands.executeCommand("vscode.changes", title, diffs);
    notifier.info("This is what would change. Nothing has been written.", {
      [`${verb}…`]: offer(command, { folder: folder.key, agent: plan.agent }),
    });
    throw cancelled();
  }

  return { connectAgent: (given) => run(CONNECT, given), disconnectAgent: (given) => run(DISCONNECT, given) };
}

function whyNotSaved({ config }: TrackedFolder): string[] {
  const off = (["auto.enabled", "auto.agents"] as const).find((key) => config?.[key] === false);
  return off ? [`Its turns are not saved while the setting checkpoint.${off} is off.`] : [];
}

function filesOf({ changes }: ConnectPlan): ConfigChange[] {
  return changes.filter(({ isRecord }) => !isRecord);
}

function describe({ effect }: Action, plan: ConnectPlan): string {
  const files = filesOf(plan).map(({ path, summary }) => `${summary}:\n${path}`);
  return [effect, ...(files.length > 0 ? files : ["None of the agent's files change."])].join("\n\n");
}

async function chooseAgent(action: Action, folder: TrackedFolder, name?: string): Promise<AgentName> {
  if (name !== undefined) {
    const named = AGENTS.find((agent) => agent === name.toLowerCase());
    if (named) return named;
    throw new CheckpointError(
      "INVALID_INPUT",
      `No agent is called "${name}".`,
      `Choose from: ${AGENTS.join(", ")}.`,
    );
  }
  const connected = connectedAgents(placeOfFolder(folder));
  const items = AGENTS.map((agent) => ({
    agent,
    label: AGENT_TITLES[agent],
    description: connected.includes(agent) ? "$(check) connected" : undefined,
  }));
  if (action === DISCONNECT) items.sort((a, b) => Number(!a.description) - Number(!b.description));
  const placeHolder = `Choose an agent to ${action.verb.toLowerCase()}`;
  return (await answerTo(vscode.window.showQuickPick(items, { placeHolder }))).agent;
}
