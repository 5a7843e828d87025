import { CheckpointError } from "../../model/errors";
import { changesGit, offersGit } from "../../model/wording/git-outcome";
import { changesContext, changesFiles } from "../../model/wording/outcome-summary";
import { problemText } from "../../model/wording/remedy-buttons";
import { askInDialog } from "../ui/questions";
import type { Confirm } from "./write";
import { describeGitDone, describeOthers, describePreview, WITH_GIT, WITH_IGNORED } from "./write-text";

export interface WriteQuestion {
  question: string;
  button: string;
  notes?: string[];
  /** Says which work stays. It is left out once the user has chosen to replace some. */
  keeps?: string;
  /** Said instead of asking, when nothing would change. Without it, such a write goes ahead. */
  ifNothing?: string;
  /** Adds a Files Only button when the session state would change too. */
  onFilesOnly?: () => void;
  /** Adds a button when ignored files differ too. */
  onIgnored?: () => void;
  /** The same for git's own state. */
  onGit?: () => void;
}

/** The preview of a revert, a merge or any other write whose files are worth naming one by one. */
export function confirmListing({
  question,
  button,
  notes = [],
  keeps,
  ifNothing,
  onFilesOnly,
  onIgnored,
  onGit,
}: WriteQuestion): Confirm {
  return async (plans, leads) => {
    const offersIgnored = onIgnored && plans.some(({ outcome }) => outcome.ignored.length > 0);
    const offers = [
      ...(offersIgnored ? [WITH_IGNORED] : []),
      ...(onGit && plans.some(({ outcome }) => offersGit(outcome)) ? [WITH_GIT] : []),
    ];
    const isEmpty = !plans.some(
      ({ outcome }) => changesFiles(outcome) || changesContext(outcome) || changesGit(outcome),
    );
    if (ifNothing && isEmpty && offers.length === 0) {
      const left = plans.flatMap(({ outcome }) => [
        ...describeOthers(outcome),
        ...describeGitDone(outcome),
        ...outcome.warnings.filter(({ code }) => code === "OUTSIDE_FOLDER").map(problemText),
      ]);
      throw new CheckpointError("NOTHING_TO_DO", ifNothing, left.join(" "));
    }
    const promise = keeps && !plans.some(({ taken }) => taken?.length) ? [keeps] : [];
    const detail = describePreview(plans, {
      leads: [...promise, ...notes, ...leads],
      notes: [],
      listsFiles: true,
    });
    const isBoth = plans.some(({ outcome }) => changesFiles(outcome) && changesContext(outcome));
    const buttons = [
      ...(isEmpty && offers.length > 0 ? [] : [button]),
      ...(onFilesOnly && isBoth ? ["Files Only"] : []),
      ...offers,
    ];
    const choice = await askInDialog({ question, paragraphs: [detail], buttons });
    if (choice === WITH_IGNORED) onIgnored?.();
    else if (choice === WITH_GIT) onGit?.();
    else if (choice !== button) onFilesOnly?.();
    return offers.includes(choice) ? "replan" : undefined;
  };
}
