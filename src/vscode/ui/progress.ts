import * as vscode from "vscode";
import type { CallOptions } from "../../model/activity";
import { describeProgress } from "../../model/wording";
import { plainText } from "./plain-text";

const QUIET_MS = 1000;

/** Runs engine calls. If they take a while, a notification shows their progress and can cancel them. */
export async function withProgress<Result>(
  title: string,
  work: (options: Required<CallOptions>) => Promise<Result>,
): Promise<Result> {
  const cancellation = new AbortController();
  let shown: vscode.Progress<{ message: string }> | undefined;
  const working = work({
    signal: cancellation.signal,
    onProgress: (progress) => shown?.report({ message: describeProgress(progress) }),
  });
  const timer = setTimeout(() => {
    const location = vscode.ProgressLocation.Notification;
    void vscode.window.withProgress(
      { location, title: plainText(title), cancellable: true },
      (progress, token) => {
        shown = progress;
        token.onCancellationRequested(() => cancellation.abort());
        return Promise.allSettled([working]);
      },
    );
  }, QUIET_MS);
  try {
    return await working;
  } finally {
    clearTimeout(timer);
  }
}
