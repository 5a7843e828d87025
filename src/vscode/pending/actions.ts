import { hasCode } from "../../model/errors";
import type { Warning } from "../../model/results";
import type { Verdict } from "../../model/pages/review-messages";
import { baseName } from "../../model/paths";
import { plural } from "../../model/wording";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { quote } from "../ui/plain-text";
import { confirmListing } from "../writes/confirm";
import type { Confirm, Write, Writer } from "../writes/writer";
import type { PendingChanges } from "./pending-changes";

export interface Choice {
  /** The ids of the hunks that the user was shown, even for a whole file or turn: nothing else is acted on. */
  hunks: string[];
  turn?: string;
  paths?: string[];
}

const CHANGED = "That change is not what it was when it was shown, so nothing was done. Look at it again.";

/** With one of these, even a hunk is not undone without a question. */
const WORTH_ASKING: Warning["code"][] = ["GIT_BUSY", "FOLDER_REPLACED", "UNSAVED_LEFT", "UNSAVED_REPLACED"];

/**
 * Keeps and undoes pending changes, for the list, the text editor and the review page.
 * Each gives false, and says so, when a hunk has changed since it was shown. Any other failure is thrown.
 */
export class ReviewActions {
  /** The second click of a double click gets the result of the first. */
  private readonly running = new Map<string, Promise<boolean>>();

  constructor(
    private readonly pending: PendingChanges,
    private readonly writer: Writer,
    private readonly notifier: Notifier,
  ) {}

  keep(folder: TrackedFolder, choice: Choice): Promise<boolean> {
    return this.once("keep", new Map([[folder, choice]]), () =>
      this.pending.replace(folder, () => folder.call("keepChanges", { ...choice, withPatches: false })),
    );
  }

  /** A turn, or several hunks, ask first unless `paths` narrows them to one file. */
  undo(folder: TrackedFolder, choice: Choice, isUnattended = false): Promise<boolean> {
    return this.undoIn(new Map([[folder, choice]]), isUnattended);
  }

  /** One write, with one question, for all of the folders. */
  undoIn(choices: ReadonlyMap<TrackedFolder, Choice>, isUnattended = false): Promise<boolean> {
    const { subject, isSmall } = this.describe(choices);
    const ask = confirmListing({
      question: `Undo ${subject}?`,
      button: "Undo",
      keeps: "Your own edits stay.",
    });
    const confirm: Confirm = async (plans, leads) => {
      const warnings = plans.flatMap(({ outcome }) => outcome.warnings);
      if (!isSmall || warnings.some(({ code }) => WORTH_ASKING.includes(code))) return ask(plans, leads);
    };
    const writes = [...choices].map(([folder, choice]): Write => ({
      folder,
      call: (input, options) => folder.call("undoChanges", { ...choice, ...input }, options),
    }));
    return this.once("undo", choices, async () => {
      const done = (): string => `Undid ${subject}`;
      await this.writer.run(writes, { done, isFilesOnly: true, isQuiet: isSmall, confirm, isUnattended });
      await this.refresh(choices);
    });
  }

  sayChanged(): void {
    this.notifier.info(CHANGED);
  }

  private once(
    verdict: Verdict,
    choices: ReadonlyMap<TrackedFolder, Choice>,
    act: () => Promise<void>,
  ): Promise<boolean> {
    const id = JSON.stringify([verdict, [...choices].map(([{ key }, choice]) => [key, choice])]);
    const result =
      this.running.get(id) ?? this.unlessChanged(choices, act).finally(() => this.running.delete(id));
    this.running.set(id, result);
    return result;
  }

  private async unlessChanged(
    choices: ReadonlyMap<TrackedFolder, Choice>,
    act: () => Promise<void>,
  ): Promise<boolean> {
    // The engine would take an empty list for everything.
    if (choices.size === 0 || [...choices.values()].some(({ hunks }) => hunks.length === 0)) return false;
    try {
      await act();
      return true;
    } catch (error) {
      if (!hasCode(error, "PLAN_CHANGED")) throw error;
      await this.refresh(choices);
      this.sayChanged();
      return false;
    }
  }

  private async refresh(choices: ReadonlyMap<TrackedFolder, Choice>): Promise<void> {
    await Promise.all([...choices.keys()].map((folder) => this.pending.refresh(folder)));
  }

  private describe(choices: ReadonlyMap<TrackedFolder, Choice>): { subject: string; isSmall: boolean } {
    const count = [...choices.values()].reduce((sum, { hunks }) => sum + hunks.length, 0);
    const many = { subject: `${plural(count, "change")} by agents`, isSmall: false };
    const [first, second] = choices;
    if (!first || second) return many;
    const [folder, { turn, paths = [] }] = first;
    const [path, otherPath] = paths;
    const some = count === 1 ? "a change" : plural(count, "change");
    if (path !== undefined && otherPath === undefined)
      return { subject: `${some} to ${baseName(path)}`, isSmall: true };
    if (turn === undefined) return count === 1 ? { subject: some, isSmall: true } : many;
    const prompt = this.pending.reviewOf(folder).turns.find(({ id }) => id === turn)?.prompt;
    return {
      subject: `the pending changes of ${prompt ? `the turn ${quote(prompt)}` : "this turn"}`,
      isSmall: false,
    };
  }
}
