// Writes that take back or bring back some changes, and keep all other work.
import { titleOfAgent } from "../../model/agents";
import { countOwnChanges } from "../../model/checkpoint";
import type { InputOf } from "../../model/operations";
import { clip, titleOf } from "../../model/wording";
import { titleOfRow } from "../../model/wording/history-rows";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { quote } from "../ui/plain-text";
import { requireTrust } from "../ui/trust";
import { confirmListing } from "../writes/confirm";
import type { FolderWrite } from "../writes/report";
import type { Writer } from "../writes/writer";
import { settlingIn, type Arguments } from "./arguments";
import { chooseCheckpoint, type Chosen } from "./choose-checkpoint";
import { chooseFolder } from "./choose-folder";
import { chooseSession } from "./choose-session";
import { chooseTurn } from "./choose-turn";
import type { Commands } from "./register";

export function revertCommands(folders: Folders, writer: Writer): Commands {
  function revert(
    folder: TrackedFolder,
    what: InputOf<"revert">["what"],
    name: string,
    given: Arguments,
  ): Promise<FolderWrite[]> {
    const [verb, done] = what.kind === "turn" ? ["Undo", "Undid"] : ["Revert", "Reverted"];
    const subject = given.path === undefined ? name : `${given.path} in ${name}`;
    const request = {
      what,
      paths: pathsIn(given),
      ignored: given.ignored,
      git: given.git,
      ...settlingIn(given),
    };
    return writer.run(
      [{ folder, call: (input, options) => folder.call("revert", { ...request, ...input }, options) }],
      {
        done: () => `${done} ${subject}`,
        isFilesOnly: true,
        confirm: confirmListing({
          question: `${verb} ${subject}?`,
          button: what.kind === "turn" ? "Undo Turn" : "Revert",
          keeps: request.take?.length ? undefined : "Later work is kept.",
          ifNothing: `There is nothing left to take back of ${subject}.`,
          onIgnored: () => (request.ignored = true),
          onGit: () => (request.git = true),
        }),
        isUnattended: given.confirm === false,
      },
    );
  }

  async function undoTurn({ folder, checkpoint }: Chosen, given: Arguments): Promise<FolderWrite[]> {
    const name = `the turn ${quote(titleOfRow(await folder.call("rowOf", { ref: checkpoint.id })))}`;
    return revert(folder, { kind: "turn", ref: checkpoint.id }, name, given);
  }

  return {
    async revert(given) {
      const chosen = await chooseCheckpoint(folders, given, {
        placeHolder: "Choose the checkpoint whose changes to take back",
        offers: (offered) => offered.parent !== null && countOwnChanges(offered) > 0,
        offersRow: ({ turn, saves }) =>
          (turn ?? saves)?.fileCount !== 0 || Boolean(turn?.unsureCount || turn?.changesGit),
        aboveSteps: "whole turn",
      });
      if (chosen.row) return undoTurn(chosen, given);
      const { folder, checkpoint } = chosen;
      return revert(folder, { kind: "checkpoint", ref: checkpoint.id }, quote(titleOf(checkpoint)), given);
    },

    async undoTurn(given) {
      return undoTurn(await chooseTurn(folders, given, "Choose the turn to undo"), given);
    },

    async revertSession(given) {
      const folder = await chooseFolder(folders, given);
      const placeHolder = "Choose the session whose changes to take back";
      const session = await chooseSession(folder, given, { placeHolder, among: { inherited: true } });
      const [last] = await folder.call("list", { session, inherited: true, limit: 1 });
      const name = `all of ${titleOfAgent(last?.agent.name ?? "the agent")}'s session ${clip(session, 12)}`;
      return revert(folder, { kind: "session", session }, name, given);
    },

    async reapply(given) {
      requireTrust("reapplying runs git");
      const { folder, checkpoint } = await chooseCheckpoint(folders, given, {
        placeHolder: "Choose the checkpoint whose uncommitted work to bring back",
        offers: ({ git }) => git.head !== null,
        none: { message: "No checkpoint was taken on a git commit.", advice: 'Use "Checkpoint: Restore".' },
      });
      const subject = `the uncommitted work of ${quote(titleOf(checkpoint))}`;
      const only = given.only === "files" ? given.only : undefined;
      const request = { ref: checkpoint.id, only, paths: pathsIn(given), ...settlingIn(given) };
      return writer.run(
        [{ folder, call: (input, options) => folder.call("reapply", { ...request, ...input }, options) }],
        {
          done: () => `Reapplied ${subject}`,
          confirm: confirmListing({
            question: `Reapply ${subject}?`,
            button: "Reapply",
            keeps: request.take?.length ? undefined : "What was committed since is kept.",
            ifNothing: `The folder already has ${subject}.`,
          }),
          isUnattended: given.confirm === false,
        },
      );
    },
  };
}

function pathsIn({ path }: Arguments): string[] {
  return path === undefined ? [] : [path];
}
