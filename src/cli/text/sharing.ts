// What leaves for another machine, what came from one, and the remotes.
import type { Arrived, Outgoing, RemoteStatus } from "../../model/sharing";
import {
  describeArrival,
  describeHealth,
  describeOutgoing,
  extrasThatMatter,
  describeRemoteFailure,
  describeSending,
  describeWithheld,
  FOLDER_UNTOUCHED,
  MAX_NAMED,
  threadToOffer,
} from "../../model/wording/sharing";
import { plural } from "../../model/wording";
import type { Spell } from "../../model/wording/remedy-commands";
import { fields, section } from "./layout";
import { abridged, styled, type Line, type Span } from "./line";
import { excerpt, warningLine } from "./session";

/** `howToAdd` says what to do with the flags that would send what is left behind. A dry run names every private file. */
export function outgoingLines(
  heading: string,
  holds: Outgoing,
  howToAdd: (flags: string[]) => string,
  isDryRun = false,
): Line[] {
  const isCut = holds.ignoredPaths.length > MAX_NAMED;
  const matters = extrasThatMatter(holds);
  const flags = [
    ...(!holds.prompts && matters.prompts ? ["--prompts"] : []),
    ...(!holds.ignored && matters.ignored ? ["--ignored"] : []),
  ];
  return [
    styled("bold", heading),
    ...fields({
      ...describeOutgoing(holds),
      "To include": flags.length > 0 ? howToAdd(flags) : null,
      "To list all": isCut && !isDryRun ? "run export or push with --dry-run" : null,
    }),
    ...section(
      "Ignored or secret files:",
      isCut && isDryRun ? holds.ignoredPaths : [],
      (path) => [path],
      Infinity,
    ),
  ];
}

export function arrivalLines(arrived: Arrived, source: string, current: string, spell: Spell): Line[] {
  const headline = describeArrival(arrived, source);
  if (arrived.added.length === 0) return [headline];
  const offered = threadToOffer(arrived, current);
  const next =
    offered &&
    (offered.next === "merge" ? spell("merge", offered.name) : spell("restore", offered.newest.shortId));
  return [
    ...section(headline, arrived.threads, ({ name, added, newest }) => [
      name,
      styled("dim", plural(added, "checkpoint")),
      styled("cyan", newest.shortId),
      ...(newest.label === null ? [] : [abridged(excerpt(newest.label))]),
    ]),
    ...[describeWithheld(arrived) ?? []].flat(),
    next ? `${FOLDER_UNTOUCHED} To get this work: ${next}` : FOLDER_UNTOUCHED,
  ];
}

export function describeRemote(remote: RemoteStatus): Span[] {
  const health = describeHealth(remote);
  return [remote.name, remote.failure ? styled("red", health) : health, describeSending(remote), remote.url];
}

export function remoteWarnings(remotes: readonly RemoteStatus[]): Line[] {
  return remotes
    .map(describeRemoteFailure)
    .filter((advice) => advice !== null)
    .map(warningLine);
}
