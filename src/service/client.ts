import type { CallOptions } from "../model/activity";
import type { InputOf, OperationName, OutputOf } from "../model/operations";

/** One folder's engine, wherever it runs: in this thread, in a worker or behind a socket. */
export interface FolderClient {
  /** The folder's real path. */
  readonly folder: string;
  /** Rejects with a CheckpointError, always. */
  call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>>;
  close(): Promise<void>;
}
