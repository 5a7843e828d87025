import { advise, remediesIn, type Advice } from "./remedy";
import { isKnownRemedy, withCommands } from "./wording/remedy-commands";

/** Stable codes. Front ends tell errors apart by these, never by message text. */
export type ErrorCode =
  | "INVALID_INPUT"
  | "UNKNOWN_REF"
  | "AMBIGUOUS_REF"
  | "UNKNOWN_PATH"
  | "PATH_SKIPPED"
  | "FOLDER_MISSING"
  | "FOLDER_REFUSED"
  | "RULES_UNREADABLE"
  | "STORE_MISSING"
  | "STORE_TOO_NEW"
  | "STORE_DAMAGED"
  | "LOCKED"
  | "FOLDER_BUSY"
  | "CONTENT_REMOVED"
  | "GIT_UNAVAILABLE"
  | "BISECT_FAILED"
  | "COMMIT_FAILED"
  | "NOTHING_TO_DO"
  | "CHECKPOINT_IN_USE"
  | "CONFLICT"
  | "GATE_PENDING"
  | "PLAN_CHANGED"
  | "CONFIRMATION_REQUIRED"
  | "CANCELLED"
  | "INCOMING_REFUSED"
  | "REMOTE_UNAVAILABLE"
  | "REMOTE_DENIED"
  | "REMOTE_INCOMPLETE"
  | "REMOTE_TOO_NEW"
  | "REMOTE_DAMAGED"
  | "REMOTE_LOST"
  | "REMOTE_UNRELATED"
  | "ENGINE_STOPPED"
  | "DISK_FULL"
  | "IO_ERROR"
  | "INTERNAL";

export interface Hinted {
  /** The way out, with a command for each remedy. */
  hint: string;
  /** The way out with its remedies as data, if it has any. */
  advice?: Advice;
}

export interface ErrorJson extends Hinted {
  code: ErrorCode;
  /** One sentence that names the cause. */
  message: string;
  data?: Record<string, unknown>;
}

/** The wording of a warning. `cause` and `advice` are set if it has a remedy. */
export interface Warned {
  /** Whole sentences: the cause, then the way out with a command for each remedy. */
  message: string;
  /** The message without the way out. */
  cause?: string;
  /** The way out with its remedies as data. */
  advice?: Advice;
}

export class CheckpointError extends Error {
  override readonly name = "CheckpointError";
  /** The way out, with a command for each remedy. */
  readonly hint: string;

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly advice: Advice,
    readonly data?: Record<string, unknown>,
  ) {
    super(message);
    this.hint = withCommands(advice);
  }

  // Each bundle has a copy of this class, and errors pass between them. As a method, this would be declared twice
  // in the package's types.
  static {
    Object.defineProperty(this, Symbol.hasInstance, {
      value: (value: unknown) => value instanceof Error && value.name === "CheckpointError",
    });
  }

  toJSON(): ErrorJson {
    const { code, message, advice, data } = this;
    return { code, message, ...hinting(advice), ...(data && { data }) };
  }

  static fromJSON(json: ErrorJson): CheckpointError {
    return new CheckpointError(json.code, json.message, adviceOf(json), json.data);
  }
}

export function hinting(advice: Advice): Hinted {
  return { hint: withCommands(advice), ...(typeof advice !== "string" && { advice }) };
}

export function warning<const Code>(code: Code, cause: string, advice: Advice): { code: Code } & Warned {
  const message = `${cause} ${withCommands(advice)}`;
  return { code, message, ...(typeof advice !== "string" && { cause, advice }) };
}

/** The way out of an error or a finding. */
export function adviceOf({ hint, advice }: { hint: string | null; advice?: Advice }): Advice {
  return advice !== undefined && remediesIn(advice).every(isKnownRemedy) ? advice : (hint ?? "");
}

/** The cause of an error or a warning and then its way out, for a front end to put into its own words. */
export function explain(problem: Warned | ({ message: string } & Hinted)): Advice {
  if ("hint" in problem) return advise`${problem.message} ${adviceOf(problem)}`;
  return problem.advice === undefined ? problem.message : advise`${problem.cause ?? ""} ${problem.advice}`;
}

/** An error as text to store or to quote, where no front end can word a remedy. A way out that has one is left off. */
export function withoutRemedies({ message, advice }: CheckpointError): string {
  return typeof advice === "string" ? `${message} ${advice}` : message;
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is CheckpointError {
  return error instanceof CheckpointError && codes.includes(error.code);
}

/** `ENOENT`, `EACCES` and the like, when the error came from the operating system. */
export function systemCode(error: unknown): string | undefined {
  if (error instanceof CheckpointError || typeof error !== "object" || error === null) return undefined;
  return "code" in error && typeof error.code === "string" && /^(E[A-Z0-9]+|UNKNOWN)$/.test(error.code)
    ? error.code
    : undefined;
}

/** True when a path names nothing, as opposed to something that could not be read. */
export function isMissing(error: unknown): boolean {
  const code = systemCode(error);
  return code === "ENOENT" || code === "ENOTDIR";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives anything thrown a code and a way out. */
export function toCheckpointError(error: unknown): CheckpointError {
  if (error instanceof CheckpointError) return error;
  const code = systemCode(error);
  if (code === "ENOSPC" || code === "EDQUOT") {
    return new CheckpointError(
      "DISK_FULL",
      `The disk is full (${messageOf(error)}).`,
      "Free some space and try again.",
    );
  }
  if (code) {
    return new CheckpointError(
      "IO_ERROR",
      `A file operation failed (${messageOf(error)}).`,
      "Check the disk and the permissions of that path, then try again.",
    );
  }
  return new CheckpointError(
    "INTERNAL",
    `Checkpoint hit an unexpected error: ${messageOf(error)}`,
    "Try again, and report it if it happens again.",
    { stack: error instanceof Error ? error.stack : undefined },
  );
}

export function damaged(what: string, data?: Record<string, unknown>): CheckpointError {
  return new CheckpointError(
    "STORE_DAMAGED",
    `The store is damaged: ${what}.`,
    advise`Run ${{ kind: "repair" }}.`,
    data,
  );
}
