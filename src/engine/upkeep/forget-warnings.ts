// What else a purge takes, and where the secret may still be.
import { withoutRemedies, type CheckpointError } from "../../model/errors";
import { isAtOrUnder } from "../../model/paths";
import type { Warning } from "../../model/results";
import type { Secret } from "../../model/wording/storage";
import { nameSome, plural } from "../../model/wording";
import { readExports } from "../../store/directory/exports-note";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readRemotes } from "../../store/directory/remote-files";
import { statInFolder } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { shortIdOf } from "../lookup/present";
import type { Spared } from "./no-secret";
import type { Secrets } from "./secrets";

/** Another store that holds the secret, or could not be looked at. */
export interface Holder {
  engine: Engine;
  name: string;
  isOwn: boolean;
  isWorkTree?: boolean;
  secrets: Secrets;
  failure?: CheckpointError;
}

export function warningsOfForget(
  engine: Engine,
  what: Secret,
  secrets: Secrets,
  holders: readonly Holder[],
): Warning[] {
  const own = [{ engine, secrets }, ...holders.filter(({ isOwn }) => isOwn)];
  const messages = [
    ...(what.kind === "path"
      ? aboutFiles(
          engine,
          what.path,
          own.map((each) => each.secrets),
        )
      : []),
    ...aboutAgents(
      what,
      own.map((each) => each.secrets),
    ),
    secrets.damaged.length > 0 &&
      `The list of files of ${nameSome(secrets.damaged.map(({ id }) => shortIdOf(engine, id)))} is damaged. Where it may name the file and cannot be rebuilt, it can no longer be repaired.`,
    secrets.isBlind &&
      "A list of changes is damaged too, so the file cannot be told from the rest of what only that checkpoint held. All of that goes.",
    secrets.isInGit === true &&
      "It was committed or staged, and the copies that were kept of git's objects go too, so those commits can no longer be brought back. Not purged: the repository itself, and git's ids of it in the stored commits, which could confirm a guess.",
    secrets.shared > 0 &&
      `Not purged: ${plural(secrets.shared, "text")} that another session, a channel or part of a larger file has too, byte for byte.`,
    ...holders.map(aboutStore),
    ...new Set(own.flatMap((each) => aboutWhatLeft(each.engine, each.secrets))),
  ];
  return messages.filter((message) => message !== false).map((message) => ({ code: "FORGETTING", message }));
}

function aboutFiles({ fs, folder }: Engine, path: string, found: readonly Secrets[]): (string | false)[] {
  const allOf = (key: "paths" | "otherNames" | "copies" | "uncompared"): string[] =>
    [...new Set(found.flatMap((secrets) => secrets[key]))].filter((each) => !isAtOrUnder(each, path));
  const [otherNames, copies, uncompared] = [allOf("otherNames"), allOf("copies"), allOf("uncompared")];
  const twins = allOf("paths").filter((each) => !otherNames.includes(each));
  const present = [path, ...otherNames].filter((each) => statInFolder(fs, folder, each));
  const spared = found.flatMap((secrets) => secrets.spared);
  const sparedFor = (why: Spared["reason"]): string[] => [
    ...new Set(spared.flatMap((each) => (each.reason === why ? (each.path ?? []) : []))),
  ];
  const [tracked, examples] = [sparedFor("git"), sparedFor("example")];
  return [
    tracked.length > 0 &&
      `Not purged: the bytes that git also has as ${listAll(tracked)}. If they are secret, forget that too.`,
    examples.length > 0 &&
      `Not purged: the bytes that are also the example ${listAll(examples)}. If they are secret, forget that too.`,
    spared.some(({ reason }) => reason === "blank") && "Not purged: contents that say nothing, such as {}.",
    otherNames.length > 0 && `It was also called ${listAll(otherNames)}, and those versions go too.`,
    twins.length > 0 && `${listAll(twins)} had the same bytes, and those versions go too.`,
    copies.length > 0 &&
      `The other versions of ${listAll(copies)} stay. If they hold the secret, forget them too.`,
    uncompared.length > 0 &&
      `Not purged: ${listAll(uncompared)}, which damage kept from being compared. If it was moved from or to there, forget that too.`,
    present.length > 0 &&
      `${nameSome(present)} ${present.length > 1 ? "are" : "is"} still in the folder, and new contents would be saved. List ${present.length > 1 ? "them" : "it"} in .checkpointignore to stop that.`,
  ];
}

const THEY_GO =
  "Those go too, and no more are copied, so those turns can no longer be rewound with their conversation.";

/** The start of an id is enough to forget its session. Some agents' ids begin with the time, so it is not shorter. */
function nameSessions(sessions: readonly string[], list: typeof listAll = nameSome): string {
  const ids = list(sessions.map((id) => (id.length > 20 ? id.slice(0, 13) : id)));
  return sessions.length > 1 ? `${plural(sessions.length, "session")} (${ids})` : `session ${ids}`;
}

function aboutAgents(what: Secret, found: readonly Secrets[]): (string | false)[] {
  const allOf = (key: "sessions" | "unsearched" | "keeping"): string[] => [
    ...new Set(found.flatMap(({ transcripts }) => transcripts[key])),
  ];
  const [purged, keeping] = [allOf("sessions"), allOf("keeping")];
  const agentsOwn = purged.length > 0 && "Not purged: the logs that the agents keep themselves.";
  if (what.kind === "session") {
    const others = purged.filter((session) => session !== what.session);
    return [
      others.length > 0 &&
        `Transcripts of ${nameSessions(others)} continue or quote that conversation. ${THEY_GO}`,
      agentsOwn,
    ];
  }
  const unsearched = allOf("unsearched").filter((each) => keeping.includes(each) && !purged.includes(each));
  const quotedBy = [...new Set(found.flatMap((secrets) => secrets.quotedBy))];
  return [
    purged.length > 0 &&
      `Transcripts of ${nameSessions(purged)} quote it, or have a tool call that names it. ${THEY_GO}`,
    unsearched.length > 0 &&
      `No more transcripts of ${nameSessions(unsearched)} are copied: the latest turn could not be searched for it.`,
    keeping.length > 0 &&
      `Not purged: transcripts of ${plural(keeping.length, "session")} in which it was not found. If an agent saw it in another form, such as encoded, forget that session too.`,
    quotedBy.length > 0 &&
      `Not purged: prompts or messages of ${nameSessions(quotedBy, listAll)} that seem to quote it. If they do, forget those sessions too.`,
    agentsOwn,
  ];
}

function aboutStore({ engine, name, isOwn, isWorkTree, failure }: Holder): string {
  if (failure)
    return `Not purged: the history of ${name}, at ${engine.store.path}. ${withoutRemedies(failure)}`;
  if (isOwn && isWorkTree) return `This includes the history of the work tree ${name}.`;
  return isOwn
    ? `This includes an earlier history of the folder, kept as ${name}.`
    : `Not purged: ${name} has a history of its own that holds it. Forget it there too.`;
}

function aboutWhatLeft({ store }: Engine, { since = "", hasArrived }: Secrets): (string | false)[] {
  const remotes = unlessDamaged(() => readRemotes(store));
  const pushedTo = remotes?.flatMap(({ name, approved }) => (approved ? name : [])) ?? ["a remote"];
  const bundles = readExports(store).flatMap(({ file, at }) => (at >= since ? file : []));
  return [
    pushedTo.length > 0 && `What was pushed to ${listAll(pushedTo)} stays there.`,
    bundles.length > 0 && `What was exported to ${listAll(bundles)} stays there, and in any copy.`,
    hasArrived && "It came from another machine, which still has it.",
  ];
}

/** Each of these may need acting on, so more are named than elsewhere. */
function listAll(names: readonly string[]): string {
  return nameSome(names, 20);
}
