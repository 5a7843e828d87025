// Calls, progress and cancellation over any channel: a worker's port or a socket.
import type { CallOptions, Progress } from "../../model/activity";
import { CheckpointError, toCheckpointError, type ErrorJson } from "../../model/errors";
import type { InputOf, OperationName, OutputOf } from "../../model/operations";
import type { FolderClient } from "../client";

/** Errors travel as values, since a channel would strip them of their code and hint. */
export type Reply<T = unknown> = { value: T } | { error: ErrorJson };

export interface CallServer {
  call(id: number, folder: string, name: OperationName, input: unknown): Promise<Reply>;
  cancel(id: number): void;
}

export interface CallListener {
  progress(id: number, progress: Progress): void;
}

export async function toReply<T>(work: () => Promise<T> | T): Promise<Reply<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { error: toCheckpointError(error).toJSON() };
  }
}

export function fromReply<T>(reply: Reply<T>): T {
  if ("error" in reply) throw CheckpointError.fromJSON(reply.error);
  return reply.value;
}

export function engineStopped(why: string): CheckpointError {
  return new CheckpointError(
    "ENGINE_STOPPED",
    `Checkpoint's engine stopped before it answered (${why}).`,
    "Check the status to see whether the work was done, then try again.",
  );
}

/** The engine's end. */
export class IncomingCalls {
  private readonly running = new Map<number, { folder: string; controller: AbortController }>();

  constructor(
    private readonly clientFor: (folder: string) => FolderClient,
    private readonly progress: CallListener["progress"],
  ) {}

  readonly functions: CallServer = {
    call: async (id, folder, name, input) => {
      const controller = new AbortController();
      this.running.set(id, { folder, controller });
      const options: CallOptions = {
        signal: controller.signal,
        onProgress: (progress) => this.progress(id, progress),
      };
      const reply = await toReply(() =>
        this.clientFor(folder).call(name, input as InputOf<OperationName>, options),
      );
      this.running.delete(id);
      return reply;
    },
    cancel: (id) => this.running.get(id)?.controller.abort(),
  };

  cancelAll(folder?: string): void {
    for (const call of this.running.values())
      if (call.folder === (folder ?? call.folder)) call.controller.abort();
  }
}

/** The caller's end. */
export class OutgoingCalls {
  private readonly listeners = new Map<number, CallOptions["onProgress"]>();
  private lastId = 0;

  readonly functions: CallListener = { progress: (id, progress) => this.listeners.get(id)?.(progress) };

  async call<Name extends OperationName>(
    server: CallServer,
    folder: string,
    name: Name,
    input: InputOf<Name>,
    { signal, onProgress }: CallOptions = {},
  ): Promise<OutputOf<Name>> {
    const id = ++this.lastId;
    const cancel = (): void => server.cancel(id);
    if (signal?.aborted) throw new CheckpointError("CANCELLED", "Cancelled.", "Nothing was changed.");
    this.listeners.set(id, onProgress);
    signal?.addEventListener("abort", cancel);
    try {
      return fromReply(await server.call(id, folder, name, input)) as OutputOf<Name>;
    } catch (error) {
      throw toCheckpointError(error);
    } finally {
      this.listeners.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }
}
