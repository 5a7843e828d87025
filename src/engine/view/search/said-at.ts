// Where the words of one checkpoint are: in its agent's context, and in what its copy adds to that agent's log.
import type { AgentContext } from "../../../model/session-state";
import type { CatalogEntry, CatalogQueries } from "../../../store/catalog/queries";
import { additionTo } from "../../../store/objects/log-copies";
import type { ObjectReader } from "../../../store/objects/object-reader";
import { readState } from "../../../store/objects/state-objects";
import { LOG_FORMATS } from "../../../transcripts/formats";
import type { LogFormat } from "../../../transcripts/log-format";

/** The turn's agent, or else the active one. */
export function speakerAt(objects: ObjectReader, { state, turn }: CatalogEntry): AgentContext | undefined {
  const isSpeaker = ({ session }: AgentContext): boolean => !turn || session === turn.session;
  const among = (activeOnly: boolean): AgentContext | undefined =>
    readState(objects, state, { activeOnly }).agents.find(isSpeaker);
  return among(true) ?? (turn && among(false));
}

/** `before` has the copy that this one goes on from. Without it, `bytes` are the whole log. */
export function addedToLog(
  objects: ObjectReader,
  catalog: CatalogQueries,
  { transcript, turn, number }: CatalogEntry,
): { bytes: Buffer; format: LogFormat; before: CatalogEntry | undefined } | undefined {
  if (!transcript || objects.isWithheld(transcript.hash)) return undefined;
  const { agent, previous } = catalog.conversations.copyBefore(number);
  const format = LOG_FORMATS.get(turn?.agent ?? agent ?? "");
  if (!format) return undefined;
  const { bytes, continues } = additionTo(objects, transcript, previous?.transcript);
  return { bytes, format, before: continues ? previous : undefined };
}
