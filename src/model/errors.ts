/** Stable codes. Front ends choose an exit code or a button by these, never by message text. */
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

export interface ErrorJson {
  code: ErrorCode;
  /** One sentence that names the cause. */
  message: string;
  /** One sentence that names the way out. */
  hint: string;
  data?: Record<string, unknown>;
}

export class CheckpointError extends Error {
  override readonly name = "CheckpointError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
    readonly data?: Record<string, unknown>,
  ) {
    super(message);
  }

  // Each bundle has a copy of this class, and errors pass between them. As a method, this would be declared twice
  // in the package's types.
  static {
    Object.defineProperty(this, Symbol.hasInstance, {
      value: (value: unknown) => value instanceof Error && value.name === "CheckpointError",
    });
  }

  toJSON(): ErrorJson {
    return { code: this.code, message: this.message, hint: this.hint, ...(this.data && { data: this.data }) };
  }

  static fromJSON(json: ErrorJson): CheckpointError {
    return new CheckpointError(json.code, json.message, json.hint, json.data);
  }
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
    "Run `checkpoint verify --repair`.",
    data,
  );
}
