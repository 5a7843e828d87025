// The four ways in which agents talk to a model. Each reads a request, and gives the events of a streamed answer.
import type { Answer } from "./scripted-model";

export interface WireFormat {
  serves(url: string): boolean;
  /** What the user's side has said, oldest first. */
  said(body): string[];
  tools(body): string[];
  /** An event with a `type` is also sent under that name. */
  stream(answer: Answer, id: string, model: string): (object | string)[];
  /** For a request that does not ask for a stream. */
  whole?(answer: Answer, id: string, url: string, body): object | undefined;
}

const textsOf = (content): string[] =>
  [content ?? []].flat().flatMap((part) => (typeof part === "string" ? part : (part.text ?? [])));
const byUser = (messages = [], field = "content"): string[] =>
  messages.flatMap((message) => (message.role === "user" ? textsOf(message[field]) : []));

const anthropic: WireFormat = {
  serves: (url) => /\/v1\/messages(\?|$)/.test(url),
  said: ({ messages }) => byUser(messages),
  tools: ({ tools = [] }) => tools.map(({ name }) => name),
  stream({ tool, input, text }, id, model) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage };
    const block = tool
      ? { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} }
      : { type: "text", text: "" };
    const delta = tool
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const responses: WireFormat = {
  serves: (url) => url.endsWith("/responses"),
  // A subagent's task is no message of the user's.
  said: ({ input }) =>
    input.flatMap((item) => (item.type === "agent_message" ? JSON.stringify(item.content) : byUser([item]))),
  // Codex makes up a title with the prompt and all the tools at hand, but asks for an answer in a fixed format.
  tools: ({ tools = [], input, text }) =>
    (text?.format ? [] : [...tools, ...input.flatMap((item) => item.tools ?? [])]).flatMap(
      (tool) => tool.tools?.map(({ name }) => `${tool.name}.${name}`) ?? tool.name ?? tool.type,
    ),
  stream(answer, id, model) {
    const item = { ...responseItem(answer, id), status: "completed" };
    const response = { id: `resp_${id}`, object: "response", model };
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return [
      { type: "response.created", response: { ...response, output: [] } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { ...response, status: "completed", output: [item], usage } },
    ];
  },
};

function responseItem({ tool, namespace, input, text }: Answer, id: string) {
  if (!tool) {
    const content = [{ type: "output_text", text, annotations: [] }];
    return { type: "message", id: `msg_${id}`, role: "assistant", content };
  }
  const call = { call_id: `call_${id}`, name: tool, namespace };
  return typeof input === "string"
    ? { ...call, type: "custom_tool_call", id: `ctc_${id}`, input }
    : { ...call, type: "function_call", id: `fc_${id}`, arguments: JSON.stringify(input) };
}

const chat: WireFormat = {
  serves: (url) => url.endsWith("/chat/completions"),
  said: ({ messages }) => byUser(messages),
  tools: ({ tools = [] }) => tools.map((tool) => tool[tool.type].name),
  stream(answer, id, model) {
    const { message, finish_reason, ...head } = chatReply(answer, id, model);
    const chunk = (choice: object) => ({
      ...head,
      object: "chat.completion.chunk",
      choices: [{ index: 0, ...choice }],
    });
    return [chunk({ delta: message, finish_reason: null }), chunk({ delta: {}, finish_reason }), "[DONE]"];
  },
  whole(answer, id, _url, { stream, model }) {
    if (stream) return undefined;
    const { message, finish_reason, ...head } = chatReply(answer, id, model);
    return { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }] };
  },
};

function chatReply({ tool, input, text }: Answer, id: string, model: string) {
  const called = { name: tool, arguments: JSON.stringify(input) };
  const calls = [{ index: 0, id: `call_${id}`, type: "function", function: called }];
  return {
    id: `chat_${id}`,
    created: 1,
    model,
    usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    message: { role: "assistant", ...(tool ? { tool_calls: calls } : { content: text }) },
    finish_reason: tool ? "tool_calls" : "stop",
  };
}

const google: WireFormat = {
  serves: (url) => /:(streamGenerate|generate)Content/.test(url),
  said: ({ contents }) => byUser(contents, "parts"),
  tools: ({ tools = [] }) => tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
  stream: (answer) => [googleReply(answer)],
  whole: (answer, _id, url) => (url.includes(":stream") ? undefined : googleReply(answer)),
};

function googleReply({ tool, input, text }: Answer) {
  const parts = [tool ? { functionCall: { name: tool, args: input } } : { text }];
  return {
    candidates: [{ index: 0, finishReason: "STOP", content: { role: "model", parts } }],
    // Gemini CLI keeps a summary only if that is shorter than this says the conversation was.
    usageMetadata: { promptTokenCount: 100_000, candidatesTokenCount: 1, totalTokenCount: 100_001 },
  };
}

export const WIRE_FORMATS = [anthropic, responses, chat, google];
