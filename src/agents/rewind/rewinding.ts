// One rewind, for any front end. The engine writes the folder. The copy of the conversation is made here, because only
// the caller's environment says where the agent keeps its logs.
import { statSync } from "node:fs";
import { resumeCommand, titleOfAgent } from "../../model/agents";
import { CheckpointError, messageOf, toCheckpointError, type ErrorCode } from "../../model/errors";
import type { InputOf, OperationName, OutputOf } from "../../model/operations";
import type { Outcome } from "../../model/results";
import type { NoCopy, RewindOutcome, RewindPart, RewindPoint } from "../../model/rewind";
import { isInside } from "../../service/stores/places";
import type { ConnectPlace } from "../connect/types";
import { LOG_COPIES, type LogCopy } from "./log-copies";

const RANGE_BYTES = 8 * 1024 * 1024;
/** After these the rewind may be recorded, and finishing it then needs the copy. Any other error is a refusal. */
const MAY_HAVE_BEGUN: readonly ErrorCode[] = ["ENGINE_STOPPED", "DISK_FULL", "IO_ERROR", "INTERNAL"];

export type Call = <Name extends OperationName>(name: Name, input: InputOf<Name>) => Promise<OutputOf<Name>>;
export type RewindInput = Omit<InputOf<"rewind">, "ref" | "session">;

export class Rewinding {
  private constructor(
    readonly point: RewindPoint,
    private readonly copy: LogCopy | NoCopy,
    private readonly folder: string,
  ) {}

  /** It only reads. From here on the turn is meant that `ref` names now. */
  static async prepare(call: Call, ref: string, { folder, environment }: ConnectPlace): Promise<Rewinding> {
    const point = await call("rewindPoint", { ref });
    const { log, turn } = point;
    const copyOf = LOG_COPIES.get(turn.agent);
    if (!copyOf) return new Rewinding(point, "unsupported", folder);
    if (typeof log === "string") return new Rewinding(point, log, folder);
    const startIn = (logged: string | undefined): string =>
      logged !== undefined &&
      isInside(logged, folder) &&
      statSync(logged, { throwIfNoEntry: false })?.isDirectory()
        ? logged
        : folder;
    const copy = copyOf({ session: turn.session, lines: await readLines(call, log), startIn, environment });
    return new Rewinding(point, copy ?? "unsupported", folder);
  }

  /** One stage of the write. The copy is made first, so that a failure to make it changes nothing. */
  async write(
    input: RewindInput,
    send: (input: InputOf<"rewind">) => Promise<Outcome>,
  ): Promise<RewindOutcome> {
    const copy = input.only === "files" || typeof this.copy === "string" ? undefined : this.copy;
    const made = input.stage === "apply" ? copy : undefined;
    if (made) await this.make(made);
    let outcome: Outcome;
    try {
      outcome = await send({ ...input, ref: this.point.turn.id, session: copy?.session ?? null });
    } catch (error) {
      if (!MAY_HAVE_BEGUN.includes(toCheckpointError(error).code)) await made?.remove();
      throw error;
    }
    if (!outcome.applied) await made?.remove();
    return {
      ...outcome,
      prompt: this.point.prompt,
      conversation: this.conversation(input.only),
      resume: outcome.applied && input.only !== "files" ? this.resume(copy) : null,
    };
  }

  conversation(only?: RewindPart): RewindOutcome["conversation"] {
    const { turn, laterTurns } = this.point;
    const noCopy = typeof this.copy === "string" ? this.copy : null;
    return only === "files" ? null : { agent: turn.agent, original: turn.session, laterTurns, noCopy };
  }

  private resume(copy: LogCopy | undefined): RewindOutcome["resume"] {
    const words = resumeCommand(this.point.turn.agent, copy?.session ?? "new")?.split(" ");
    // The program alone starts a new conversation.
    return words ? { argv: copy ? words : words.slice(0, 1), cwd: copy?.cwd ?? this.folder } : null;
  }

  private async make(copy: LogCopy): Promise<void> {
    try {
      await copy.make();
    } catch (error) {
      throw new CheckpointError(
        "IO_ERROR",
        `${titleOfAgent(this.point.turn.agent)} could not be given a copy of the conversation: ${messageOf(error)}`,
        "Nothing was changed. Check that the agent is installed and can write its own files, or rewind only the files.",
      );
    }
  }
}

async function readLines(
  call: Call,
  { checkpoint: ref, size }: Exclude<RewindPoint["log"], NoCopy>,
): Promise<string[]> {
  const ranges: Uint8Array[] = [];
  for (let offset = 0; offset < size; offset += RANGE_BYTES)
    ranges.push(
      (await call("transcript", { ref, offset, length: Math.min(RANGE_BYTES, size - offset) })).bytes,
    );
  return new TextDecoder().decode(Buffer.concat(ranges)).split(/\r?\n/).filter(Boolean);
}
