import { systemCode } from "../../model/errors";
import { escapeJson } from "../text/escape";
import { renderLine, type Line, type Screen } from "../text/line";

/** Standard output or standard error. Each write waits for its reader. */
export class Channel implements Screen {
  /** True once the reader has gone, as `head` does. That is no failure: what follows is dropped. */
  isClosed = false;
  spell: Screen["spell"];
  readonly isTerminal: boolean;
  readonly hasColour: boolean;

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.isTerminal = Boolean(stream.isTTY);
    this.hasColour = this.isTerminal && !process.env.NO_COLOR && process.env.TERM !== "dumb";
    // Each write's callback gets the same error. Without a listener, Node would also crash on it.
    stream.on("error", () => undefined);
  }

  get columns(): number {
    return (this.isTerminal && this.stream.columns) || Infinity;
  }

  async write(data: string | Uint8Array): Promise<void> {
    if (this.isClosed || data.length === 0) return;
    const error = await new Promise<Error | null | undefined>((done) => this.stream.write(data, done));
    if (systemCode(error) === "EPIPE") this.isClosed = true;
    else if (error) throw error;
  }

  writeLines(lines: readonly Line[]): Promise<void> {
    return this.write(lines.map((line) => `${renderLine(line, this)}\n`).join(""));
  }

  writeJson(value: unknown): Promise<void> {
    return this.write(`${escapeJson(JSON.stringify(value, null, this.isTerminal ? 2 : undefined))}\n`);
  }
}
