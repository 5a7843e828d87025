import * as vscode from "vscode";
import { toCheckpointError } from "../../model/errors";
import type { Notifier } from "../ui/notifier";
import { parseArguments, type Arguments } from "./arguments";

/** By command id, without the `checkpoint.` in front. */
export type Commands = Record<string, (given: Arguments) => unknown>;

/** Every command passes here. A failure is shown, and is returned as `{ error }` like the command line's JSON. */
export function registerCommands(notifier: Notifier, commands: Commands): vscode.Disposable {
  const registrations = Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`checkpoint.${name}`, async (given: unknown) => {
      // Without its arguments, since one may be a password.
      notifier.log.debug(`Running checkpoint.${name}`);
      let parsed: Arguments | undefined;
      try {
        parsed = parseArguments(given instanceof vscode.Uri ? { uri: given.toString() } : given);
        return await run(parsed);
      } catch (error) {
        notifier.error(error, undefined, parsed?.folder);
        return { error: toCheckpointError(error).toJSON() };
      }
    }),
  );
  return vscode.Disposable.from(...registrations);
}
