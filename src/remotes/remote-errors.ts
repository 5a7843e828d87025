// The same words for the same trouble, whichever the backend.
import { CheckpointError, messageOf } from "../model/errors";
import { formatCount, formatDuration } from "../model/wording";

export function unavailable(
  url: string,
  cause: string,
  hint = "Check the URL, the network and that the server is running, then try again.",
): CheckpointError {
  return new CheckpointError("REMOTE_UNAVAILABLE", `${url} is unavailable: ${clause(cause)}.`, hint);
}

/** For an error from a socket or a driver. */
export function unreachable(url: string, error: unknown): CheckpointError {
  // When a name has several addresses, the error that gathers their failures has no message.
  const cause = error instanceof AggregateError ? error.errors.map(messageOf).join(", ") : messageOf(error);
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return /CERT|SSL|TLS|SIGNATURE/.test(code)
    ? unavailable(
        url,
        `TLS failed (${clause(cause)})`,
        "Check the server's certificate, and those that the URL names.",
      )
    : unavailable(url, cause);
}

export function silence(timeoutMs: number): string {
  return `it has not answered for ${formatDuration(timeoutMs)}`;
}

export function denied(
  url: string,
  cause: string,
  hint = "Check the password, the user and what that user may do.",
): CheckpointError {
  return new CheckpointError("REMOTE_DENIED", `${url} refused access: ${clause(cause)}.`, hint);
}

export function incomplete(url: string, missing: number): CheckpointError {
  return new CheckpointError(
    "REMOTE_INCOMPLETE",
    `${url} lacks ${formatCount(missing)} of the objects that these checkpoints need.`,
    "Push again to send them.",
  );
}

export function tooNew(url: string, version: number): CheckpointError {
  return new CheckpointError(
    "REMOTE_TOO_NEW",
    `${url} is in format ${version}, which a newer version of Checkpoint wrote.`,
    "Update Checkpoint.",
  );
}

export function refused(url: string, what: string): CheckpointError {
  return new CheckpointError(
    "INCOMING_REFUSED",
    `${url} holds something that Checkpoint does not accept: ${what}.`,
    "Ask whoever looks after the remote to remove it, then push again from a machine that has the checkpoint.",
  );
}

export function closed(url: string): CheckpointError {
  return new CheckpointError(
    "CANCELLED",
    `The exchange with ${url} was cancelled.`,
    "Run it again to resume.",
  );
}

/** A server's words, on one line and with nothing that a terminal would act on. */
function clause(cause: string): string {
  return cause
    .replace(/[\p{Cc}\p{Cf}]+/gu, " ")
    .trim()
    .replace(/\.$/, "");
}
