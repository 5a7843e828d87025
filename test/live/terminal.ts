// An agent's terminal interface, on a tmux server of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as pause } from "node:timers/promises";

const TIMEOUT_MS = 90_000;
const POLL_MS = 100;
const RETYPE_MS = 5000;
const RETRY_MS = 500;

export class Terminal {
  constructor(
    private readonly socket: string,
    command: string[],
    private readonly surroundings: { cwd: string; env: Record<string, string> },
  ) {
    this.tmux(
      ...[
        "start-server",
        ";",
        "set",
        "-g",
        "remain-on-exit",
        "on",
        ";",
        "set",
        "-s",
        "escape-time",
        "0",
        ";",
      ],
      ...["new-session", "-d", "-x", "160", "-y", "60", "env", ...command],
    );
  }

  get screen() {
    return this.tmux("capture-pane", "-p", "-J");
  }

  get hasExited() {
    return this.tmux("display-message", "-p", "#{pane_dead}").trim() === "1";
  }

  /** Keys by tmux's names, such as `Escape`. */
  press(...keys: string[]) {
    this.tmux("send-keys", ...keys);
  }

  /** Types a line and sends it. A slash command waits for its `suggestion`, since Enter picks whichever is shown. */
  async enter(line: string, suggestion?: RegExp) {
    const count = () => this.screen.split(line).length;
    const before = count();
    this.press("-l", "--", line);
    let typedAt = Date.now();
    await this.until(`"${line}" on the screen`, () => {
      if (count() > before) return true;
      if (Date.now() - typedAt < RETYPE_MS) return false;
      // Gemini CLI can drop what is typed soon after it starts. Ctrl+U clears the line if it was only slow.
      this.press("C-u");
      this.press("-l", "--", line);
      typedAt = Date.now();
      return false;
    });
    if (suggestion) await this.shows(suggestion);
    // Straight after a letter, Enter is taken for a line break in pasted text.
    this.press("End", "Enter");
  }

  /** Waits for a dialog, and takes the answer that it offers first. */
  async choose(dialog: RegExp) {
    await this.shows(dialog);
    // A dialog ignores keys for a moment after it opens, and does not show when that is over.
    await this.until("the dialog to close", async () => {
      if (!dialog.test(this.screen)) return true;
      this.press("Enter");
      await pause(RETRY_MS);
      return false;
    });
  }

  shows(pattern: RegExp) {
    return this.until(`${pattern} on the screen`, () => pattern.test(this.screen));
  }

  /** A failure shows the screen, which usually says what the agent is waiting for. */
  async until(what: string, isSo: () => unknown) {
    const deadline = Date.now() + TIMEOUT_MS;
    while (!(await isSo())) {
      if (Date.now() > deadline) assert.fail(`Still waiting for ${what}:\n${this.screen.trimEnd()}`);
      await pause(POLL_MS);
    }
  }

  close() {
    this.tmux("kill-server");
  }

  private tmux(...args: string[]) {
    const { cwd, env } = this.surroundings;
    return execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", this.socket, ...args], {
      cwd,
      env: { ...env, LANG: "C.UTF-8" },
      encoding: "utf8",
    });
  }
}
