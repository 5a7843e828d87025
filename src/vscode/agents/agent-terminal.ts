// Starts an agent in a terminal, with a prompt in its input box.
import { setTimeout as pause } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";

const SHELL_WAIT_MS = 5000;
/** An agent is ready once it has drawn its screen and stopped. One that animates never stops. */
const [QUIET_MS, DRAWING_MS] = [1200, 8000];
/** One that is still loading has drawn fewer, and drops a paste. */
const WORDS_ON_A_SCREEN = 6;
const PASTES = { on: "\x1b[?2004h", off: "\x1b[?2004l", start: "\x1b[200~", end: "\x1b[201~" };

export interface AgentStart {
  name: string;
  /** Plain words, which need no quotes in any shell. */
  argv: string[];
  cwd: string;
  /** It is pasted, and not sent. */
  prompt: string | null;
}

/** Only shell integration tells when the agent takes a paste as text. Without it, the prompt could run as commands. */
export async function startInTerminal({ name, argv, cwd, prompt }: AgentStart): Promise<void> {
  const terminal = vscode.window.createTerminal({ name, cwd });
  terminal.show();
  const shell = await integrationOf(terminal);
  if (!shell) return terminal.sendText(argv.join(" "));
  const output = shell.executeCommand(argv.join(" ")).read();
  if (prompt && (await takesPastes(output)))
    terminal.sendText(PASTES.start + prompt.replace(/(?![\n\t])\p{Cc}/gu, "") + PASTES.end, false);
}

async function integrationOf(
  terminal: vscode.Terminal,
): Promise<vscode.TerminalShellIntegration | undefined> {
  let listener: vscode.Disposable | undefined;
  const ready = new Promise<void>((resolve) => {
    listener = vscode.window.onDidChangeTerminalShellIntegration(
      (event) => event.terminal === terminal && resolve(),
    );
  });
  await Promise.race([ready, pause(SHELL_WAIT_MS)]);
  listener?.dispose();
  return terminal.shellIntegration;
}

/** False if the program ends first. */
async function takesPastes(output: AsyncIterable<string>): Promise<boolean> {
  const chunks = output[Symbol.asyncIterator]();
  const words = new Set<string>();
  let [tail, isOn, readySince] = ["", false, Infinity];
  for (let next = chunks.next(); ;) {
    const chunk = await Promise.race([next, pause(QUIET_MS)]);
    if (chunk?.done) return false;
    if (chunk) {
      const text = tail + chunk.value;
      const [on, off] = [text.lastIndexOf(PASTES.on), text.lastIndexOf(PASTES.off)];
      if (on !== off) isOn = on > off;
      for (const word of stripVTControlCharacters(chunk.value).match(/[a-z]{4,}/g) ?? []) words.add(word);
      readySince = isOn && words.size >= WORDS_ON_A_SCREEN ? Math.min(readySince, Date.now()) : Infinity;
      [tail, next] = [text.slice(1 - PASTES.on.length), chunks.next()];
    }
    if (Date.now() - readySince >= (chunk ? DRAWING_MS : 0)) return true;
  }
}
