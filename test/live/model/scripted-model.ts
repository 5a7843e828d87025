// A model on loopback that answers as it is told to, and keeps what it was sent.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { WIRE_FORMATS } from "./wire-formats";

/** A call of a tool, or else a text. */
export interface Answer {
  tool?: string;
  namespace?: string;
  input?: object | string;
  text?: string;
}

export interface Request {
  /** The prompt whose script answered it. */
  prompt: string | undefined;
  said: string[];
  tools: string[];
  /** The whole body. */
  text: string;
}

export type Step = Answer | ((request: Request) => Answer | Promise<Answer>);

export class ScriptedModel {
  readonly requests: Request[] = [];
  private readonly scripts: { prompt: string; steps: Step[] }[] = [];
  private readonly server = createServer((request, response) => void this.serve(request, response));

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  stop() {
    this.server.closeAllConnections();
    this.server.close();
  }

  /** One step answers each request in which the user has said this. The latest script comes first, as a subagent's must. */
  answer(prompt: string, ...steps: (Step | Step[])[]) {
    this.scripts.unshift({ prompt, steps: steps.flat() });
  }

  requestsFor(prompt: string) {
    return this.requests.filter((request) => request.prompt === prompt);
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse) {
    const { url = "" } = incoming;
    const sendJson = (status: number, value: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    const sent = await text(incoming);
    if (/count_?tokens/i.test(url)) return sendJson(200, { input_tokens: 1, totalTokens: 1 });
    const format = incoming.method === "POST" && WIRE_FORMATS.find(({ serves }) => serves(url));
    if (!format) return sendJson(404, { error: { message: `Nothing is scripted at ${url}.` } });

    const body = JSON.parse(sent);
    const answer = await this.next({ said: format.said(body), tools: format.tools(body), text: sent });
    const id = randomBytes(6).toString("hex");
    const whole = format.whole?.(answer, id, url, body);
    if (whole) return sendJson(200, whole);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of format.stream(answer, id, body.model)) {
      if (typeof event === "object" && "type" in event) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    return response.end();
  }

  private async next(heard: Omit<Request, "prompt">): Promise<Answer> {
    // A request with no tools is a chore of the agent's own, such as making up a title.
    const script = this.scripts.find(
      ({ prompt, steps }) =>
        heard.tools.length > 0 && steps.length > 0 && heard.said.some((said) => said.includes(prompt)),
    );
    const request = { ...heard, prompt: script?.prompt };
    this.requests.push(request);
    const step = script?.steps.shift() ?? { text: "No script." };
    return typeof step === "function" ? step(request) : step;
  }
}
