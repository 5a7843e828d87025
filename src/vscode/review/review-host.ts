import type { Change } from "../../model/checkpoint";
import type { Side } from "../../model/operations";
import type { HostMessage } from "../../model/pages/review-messages";
import type { Arguments } from "../commands/arguments";
import type { PageWrite } from "./shown-review";
import type { PendingSource } from "./waiting-feed";

/** What the review page needs from the window around it. */
export interface ReviewHost {
  post(message: HostMessage): void;
  setTitle(title: string): void;
  prefersSideBySide(): boolean;
  showsConversation(): boolean | undefined;
  rememberConversation(isShown: boolean): Promise<void>;
  openTranscript(ref: string): Promise<unknown>;
  openFile(from: Side, to: Side, change: Change): Promise<void>;
  write(write: PageWrite): Promise<unknown>;
  pending: PendingSource;
  /** Runs one of the review's commands on the folder. It reports its own failure, and a keep or an undo gives true. */
  run(
    command: "keepPending" | "undoPending" | "openPending" | "commitKept" | "compareWithPrevious",
    given: Arguments,
  ): Promise<unknown>;
}
