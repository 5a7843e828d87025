// The demo's history: an agent builds a link shortener, and its last edit goes wrong.

const readme = `# Link shortener

A demo project for Checkpoint. The agent's last edit broke it and deleted its tests.

1. Click the Checkpoint icon in the activity bar.
2. Right-click "Tests pass" and choose Compare with Workspace.
3. Press F1 and run "Checkpoint: Restore Last Passing". Then run \`npm test\`.
4. Run "Checkpoint: Undo Restore" to go back.

\`checkpoint list\` in the terminal shows the same history.
`;

const plan = `# Plan

- POST /links stores a URL and answers with a short code.
- GET /CODE redirects to it.
- Links expire after 30 days.
`;

const links = `import { randomBytes } from "node:crypto";

export class Links {
  #links = new Map();

  add(url) {
    const code = randomBytes(4).toString("base64url");
    this.#links.set(code, { url: new URL(url).href });
    return code;
  }

  find(code) {
    return this.#links.get(code)?.url;
  }
}
`;

const expiringLinks = links
  .replace("export class", "const LIFETIME_MS = 30 * 24 * 60 * 60 * 1000;\n\nexport class")
  .replace("add(url)", "add(url, now = Date.now())")
  .replace(".href }", ".href, expires: now + LIFETIME_MS }")
  .replace("find(code)", "find(code, now = Date.now())")
  .replace(
    "return this.#links.get(code)?.url;",
    "const link = this.#links.get(code);\n    return link && link.expires > now ? link.url : undefined;",
  );

const brokenLinks = expiringLinks
  .replace("link.expires > now", "link.expires < now")
  .replace("new URL(url).href", "url");

const server = `import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Links } from "./links.js";

const links = new Links();

createServer(async (request, response) => {
  if (request.method === "POST" && request.url === "/links") {
    const url = await text(request);
    if (!URL.canParse(url)) return response.writeHead(400).end("Not a URL");
    return response.writeHead(201).end(links.add(url));
  }
  const location = links.find(request.url.slice(1));
  if (location) response.writeHead(302, { location }).end();
  else response.writeHead(404).end("No such link");
}).listen(3000, "127.0.0.1");
`;

const tests = `import assert from "node:assert/strict";
import { test } from "node:test";
import { Links } from "../src/links.js";

test("finds a link by its code", () => {
  const links = new Links();
  assert.equal(links.find(links.add("https://example.com/")), "https://example.com/");
});

test("forgets an old link", () => {
  const links = new Links();
  assert.equal(links.find(links.add("https://example.com/", 0)), undefined);
});
`;

const manifest = { name: "link-shortener", private: true, type: "module", scripts: { test: "node --test" } };
const tasks = ["Store links", "Serve redirects", "Expire old links", "Cover it with tests"];
const decisions = ["Keep links in memory until there is a second server", "Codes are 32 random bits"];

/** The session state while the agent works on task number `index`. */
function working(index, prompt, finished = false) {
  const done = finished ? index : index - 1;
  const statusOf = (at) => (at < done ? "completed" : at < index ? "in_progress" : "pending");
  return {
    workflow: { step: { index, total: tasks.length, title: tasks[index - 1] } },
    agent: {
      name: "demo-agent",
      session: "demo",
      prompt,
      tasks: tasks.map((title, at) => ({ title, status: statusOf(at) })),
      memory: ["docs/plan.md"],
    },
  };
}

/** Each scene writes `files` (null deletes one), then enters `phase`, then saves under `label`, then may run the tests. */
export const story = [
  {
    files: { "README.md": readme, "package.json": `${JSON.stringify(manifest, null, 2)}\n` },
    label: "Empty project",
  },
  { phase: "Planning" },
  { files: { "PLAN.md": plan }, label: "Plan agreed" },
  { phase: "Architecture" },
  {
    files: { "PLAN.md": null, "docs/plan.md": plan },
    label: "In-memory store chosen",
    context: { workflow: { decisions } },
  },
  { phase: "Implementation" },
  {
    files: { "src/links.js": links },
    label: "Store links",
    type: "step",
    context: working(1, "Add a class that stores links under short codes."),
  },
  {
    files: { "src/server.js": server },
    label: "Redirects work",
    context: working(2, "Serve the links over HTTP."),
  },
  {
    files: { "src/links.js": expiringLinks },
    label: "Expire old links",
    type: "step",
    context: working(3, "Make links expire after 30 days."),
  },
  { phase: "Testing" },
  {
    files: { "test/links.test.js": tests },
    label: "Tests pass",
    context: working(4, "Write tests for the store.", true),
    runsTests: true,
  },
  { phase: "Review" },
  {
    files: { "src/links.js": brokenLinks, "test/links.test.js": null },
    label: "Simplify the store",
    type: "step",
    context: working(4, "Simplify the store and remove anything we do not need.", true),
  },
];

const countingLinks = expiringLinks
  .replace("LIFETIME_MS }", "LIFETIME_MS, visits: 0 }")
  .replace(
    "undefined;\n  }\n",
    "undefined;\n  }\n\n  visit(code) {\n    return ++this.#links.get(code).visits;\n  }\n",
  );

/** Two turns on top of "Tests pass", for the picture of a review. */
export const turnsToReview = [
  {
    prompt: "Count the visits to each link",
    files: {
      "src/links.js": countingLinks,
      "src/server.js": server.replace(
        "  if (location) r",
        "  if (location) links.visit(request.url.slice(1));\n$&",
      ),
    },
  },
  {
    prompt: "Keep links for 90 days",
    files: {
      "src/links.js": countingLinks.replace("= 30 *", "= 90 *"),
      "docs/plan.md": plan.replace("30", "90"),
    },
  },
];
