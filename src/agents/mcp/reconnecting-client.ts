import type { CallOptions } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { operations, type InputOf, type OperationName, type OutputOf } from "../../model/operations";
import type { FolderClient } from "../../service/client";
import { connectFolder, type ConnectOptions } from "../../service/connect";

const MOST_RECONNECTIONS = 3;

/** Connects for one piece of work. If the warm engine goes meanwhile, reads are repeated, and writes never. */
export async function withFolder<Result>(
  options: ConnectOptions,
  work: (client: FolderClient) => Promise<Result>,
): Promise<Result> {
  let current = await connectFolder(options);
  const client: FolderClient = {
    folder: current.folder,
    close: () => current.close(),
    async call<Name extends OperationName>(
      name: Name,
      input: InputOf<Name>,
      callOptions?: CallOptions,
    ): Promise<OutputOf<Name>> {
      for (let left = operations[name].writes === "nothing" ? MOST_RECONNECTIONS : 0; ; left--) {
        try {
          return await current.call(name, input, callOptions);
        } catch (error) {
          if (!hasCode(error, "ENGINE_STOPPED") || left === 0) throw error;
          await current.close();
          current = await connectFolder(options);
        }
      }
    },
  };
  return work(client).finally(() => client.close());
}
