import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { continueFrom, emptySessionState, type Step, type Task } from "../../src/model/session-state";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { readDefinition } from "../../src/workflow/definition/read-definition";
import { filesOnDisk } from "../../src/workflow/plans/plan-files";
import { readPlan } from "../../src/workflow/plans/read-plan";
import { type Declared, type Scratch, useScratch } from "../support/scratch";

describe("plans", () => {
  const makeScratch = useScratch();
  const planOf = ({ folder }: Scratch, environment = {}) =>
    readPlan(filesOnDisk(nodeFileSystem, folder), readDefinition(nodeFileSystem, folder), environment);
  const listOf = (text: Declared) =>
    planOf(makeScratch({ ".checkpoint.json": '{"tasks":"TODO.md"}', "TODO.md": text }))!;
  const titlesOf = (text: Declared) => listOf(text).tasks.map(({ title }) => title);

  it("finds none in an ordinary project, with three looks at the disk", () => {
    const { folder } = makeScratch({ "specs/a/spec.md": "# A", "TODO.md": "- [ ] a" });
    let calls = 0;
    const counting = new Proxy(nodeFileSystem, { get: (fs, name) => (calls++, Reflect.get(fs, name)) });
    assert.equal(readPlan(filesOnDisk(counting, folder), readDefinition(nodeFileSystem, folder), {}), null);
    assert.equal(calls, 3);
  });

  it("follows Spec Kit from spec to ticked tasks", () => {
    const scratch = makeScratch({
      ".specify/": "",
      "specs/001-a/spec.md": "# Feature Specification: [FEATURE NAME]",
    });
    assert.deepEqual(
      [planOf(scratch)?.phase, planOf(scratch)?.goal, planOf(scratch)?.step],
      ["Planning", null, null],
    );
    scratch.write({ "specs/001-a/spec.md": "# Feature Specification: Sign in", "specs/001-a/plan.md": "" });
    assert.equal(planOf(scratch)?.phase, "Architecture");
    scratch.write({ "specs/001-a/tasks.md": "- [ ] T011 a", "specs/001-a/checklists/a.md": "- [x] no" });
    assert.equal(planOf(scratch)?.phase, "Architecture");
    scratch.write({
      "specs/001-a/tasks.md": "## Testing\n- [X] T011 [P] [US1] Table\n- [ ] T012 [P][US1] Route",
    });
    const { documents, ...plan } = planOf(scratch)!;
    assert.deepEqual(
      [documents!.spec, documents!.design],
      [["specs/001-a/spec.md"], ["specs/001-a/plan.md", "specs/001-a/tasks.md"]],
    );
    assert.deepEqual(plan, {
      source: "spec-kit",
      path: "specs/001-a",
      files: ["spec.md", "plan.md", "tasks.md"].map((name) => `specs/001-a/${name}`),
      phase: "Implementation",
      goal: "Sign in",
      tasks: [
        { title: "T011 Table", status: "completed" },
        { title: "T012 Route", status: "pending" },
      ],
      step: { index: 2, total: 2, title: "T012 Route" },
    });
  });

  it("takes the named list, then a pointer, then the newest feature, and never the archive", () => {
    const files = [
      "specs/b/spec.md",
      "specs/a/spec.md",
      ".kiro/specs/k/bugfix.md",
      "openspec/changes/o/Proposal.md",
      "openspec/changes/archive/tasks.md",
    ];
    const scratch = makeScratch({
      ".specify/": "",
      "../home/spec.md": "",
      ...Object.fromEntries(files.map((file) => [file, ""])),
    });
    files.forEach((file, at) => utimesSync(scratch.path(file), 1000 + at, 1000 + at));
    assert.equal(planOf(scratch)?.path, "openspec/changes/o");
    for (const pointer of ["specs/gone", "../home"])
      assert.equal(planOf(scratch, { SPECIFY_FEATURE_DIRECTORY: pointer })?.source, "openspec");
    scratch.write({ ".specify/feature.json": '\ufeff{"feature_directory":"specs\\\\b\\\\"}' });
    assert.deepEqual(planOf(scratch)?.files, [".specify/feature.json", "specs/b/spec.md"]);
    assert.equal(planOf(scratch, { SPECIFY_FEATURE_DIRECTORY: scratch.path("specs/a") })?.path, "specs/a");
    scratch.write({ ".specify/feature.json": "{oops" });
    assert.throws(() => planOf(scratch), /feature\.json is not valid JSON/);
    scratch.write({ ".checkpoint.json": '{"tasks":"TODO.md"}' });
    assert.equal(planOf(scratch), null);
  });

  it("counts Kiro's leaves, by number before indent", () => {
    const tasks =
      "- [-] 1. Parent\n- [~] 1.1 Queued\n  - _Requirements: 1.2_\n- [ ]* 1.2 Optional\n- [ ] 10. Alone\n- [ ] Plain\n  - [ ] Child";
    const scratch = makeScratch({
      ".kiro/specs/a/tasks.md": tasks,
      ".kiro/specs/a/requirements.md": "# Requirements Document",
    });
    assert.deepEqual(
      planOf(scratch)?.tasks.map(({ title }) => title),
      ["1.1 Queued", "1.2 Optional (optional)", "10. Alone", "Child"],
    );
    assert.deepEqual([planOf(scratch)?.phase, planOf(scratch)?.goal], ["Implementation", null]);
    scratch.write({ ".kiro/specs/a/tasks.md": tasks.replace("[ ] 10", "[-] 10") });
    assert.deepEqual(planOf(scratch)?.step, { index: 3, total: 4, title: "10. Alone" });
  });

  it("counts every OpenSpec box, and only x as done", () => {
    const tasks = "- [x] 1 a\n  - [-] 1.1 b\n- [] c\n- [A](url)\n```\n- [ ] no\n```";
    const plan = planOf(makeScratch({ "openspec/changes/a/tasks.md": tasks }));
    assert.deepEqual(
      plan?.tasks.map(({ status }) => status),
      ["completed", "pending", "pending"],
    );
  });

  it("takes a plain list's phase from the current task's heading", () => {
    for (const heading of [
      "## testing",
      "## Phase 2: Testing",
      "## 2. **Testing** phase",
      "Testing (API)\n---",
      "## Testing\n### Unit",
    ])
      assert.equal(listOf(`## Review\n- [x] a\n\n${heading}\n- [ ] b`).phase, "Testing", heading);
    assert.equal(listOf("## Testing\n- [x] a\n## Review the tools\n- [ ] b").phase, "Implementation");
    assert.equal(listOf("- [ ] a").phase, "Planning");
    assert.deepEqual(listOf("- [x] a\n- [-] b").step, { index: 2, total: 2, title: null });
    assert.equal(listOf("- [ ] a\n- [/] b\n- [ ] c").step?.index, 2);
  });

  describe("the current step", () => {
    const KIRO = ".kiro/specs/a/tasks.md";
    const PLACES = [KIRO, "specs/a/tasks.md", "openspec/changes/a/tasks.md", "TODO.md"];
    const planAt = (path: string, text: string) =>
      planOf(
        makeScratch({
          ".specify/": "",
          ".checkpoint.json": path === "TODO.md" ? '{"tasks":"TODO.md"}' : "{}",
          [path]: text,
        }),
      )!;
    const nextOf = ({ step, tasks }: { step: Step | null; tasks: Task[] }) => {
      const { workflow, agent, channels } = emptySessionState();
      return continueFrom({ workflow: { ...workflow, step }, agent: { ...agent, tasks }, channels });
    };

    const cases: [name: string, list: string, expected: string | null][] = [
      ...["[ ]* 1.2", "[ ]\\* 1.2", "[ ] * 1.2", "[ ]*1.2", "[ ] 1.2*"].map((mark): (typeof cases)[0] => [
        `skips a task marked ${mark}`,
        `- [x] 1.1 a\n- ${mark} b\n- [ ] 1.3 c`,
        "1.3 c",
      ]),
      ["does not take italics for a mark", "- [ ] *1. a*\n- [ ] b", "*1. a*"],
      ["does not take bold for a mark", "- [ ] **1. a**\n- [ ] b", "**1. a**"],
      ["skips all under an optional parent", "- [ ]* 1. a\n- [ ] 1.1 b\n  - [ ] c\n- [ ] 2. d", "2. d"],
      ["skips an optional task in progress", "- [-]* 1. a\n- [ ] 2. b", "2. b"],
      ["skips a parent by number", "- [ ] 1. a\n- [x] 1.1 b\n- [ ] 1.2 c", "1.2 c"],
      ["skips a parent whose number has no dot", "- [ ] 1 a\n- [ ] 1.1 b", "1.1 b"],
      ["skips a parent by indent", "- [ ] a\n  - [ ] b\n    - [x] c\n    - [ ] d", "d"],
      ["skips a parent numbered 1.0", "- [ ] 1.0 a\n  - [ ] 1.1 b", "1.1 b"],
      ["skips a parent of unnumbered boxes", "- [ ] 1. a\n- [ ] 1.1 b\n  - note\n  - [ ] c", "c"],
      ["skips a parent whose title starts with a count", "- [ ] 2 forms\n  - [ ] 3 fields", "3 fields"],
      ["keeps a parent across an unnumbered box", "- [ ] 1. a\n- [x] b\n- [ ] 1.1 c", "1.1 c"],
      ["skips a parent in progress", "- [-] 1. a\n  - [x] 1.1 b\n  - [ ] 1.2 c", "1.2 c"],
      ["trusts numbers over a stray indent", "- [ ] 1.1 a\n  - [ ] 1.2 b", "1.1 a"],
      ["does not put 10.1 under 1", "- [ ] 1. a\n- [ ] 10.1 b", "1. a"],
      ["does not nest across a heading", "- [ ] a\n## More\n  - [ ] b", "a"],
      ["does not nest across another list item", "- [ ] a\n- More\n  - [ ] b", "a"],
      ["looks under a ticked parent", "- [ ] a\n  - [x] b\n    - [ ] c\n- [ ] d", "c"],
      ["is an open parent whose subtasks are done", "- [ ] 1. a\n  - [x] 1.1 b\n- [ ] 2. c", "1. a"],
      [
        "skips a parent that waits only for optional subtasks",
        "- [ ] 1. a\n  - [x] 1.1 b\n  - [ ]* 1.2 c\n- [ ] 2. d",
        "2. d",
      ],
      ["is a task whose subtasks are all optional", "- [ ] 1. a\n- [ ]* 1.1 b\n- [ ] 2. c", "1. a"],
      ["is nothing when all is done", "- [x] a\n- [x] b", null],
      ["is nothing when only optional tasks are left", "- [ ] 1. a\n  - [x] 1.1 b\n  - [ ]* 1.2 c", null],
    ];
    for (const [name, list, expected] of cases)
      it(name, () => {
        for (const path of PLACES) {
          const plan = planAt(path, list);
          assert.deepEqual([plan.step?.title, nextOf(plan)], [expected, expected], path);
        }
      });

    it("puts a leaf in progress first, wherever the Kiro list is kept", () => {
      for (const sign of ["- _Requirements: 1.2_", "- [ ]* 3.1 e"])
        for (const path of [KIRO, "TODO.md"]) {
          const list = `- [-] 1. a\n  - [x] 1.1 b\n- [ ] 2. c\n- [-] 3. d\n  ${sign}`;
          assert.equal(planAt(path, list).step?.title, "3. d", `${path} ${sign}`);
        }
    });

    it("numbers a parent that is not counted by its subtasks", () => {
      const stepOf = (box: string, path = KIRO) =>
        planAt(path, `- [x] 1. a\n- [ ] 2. b\n- ${box} 2.1 c\n- ${box} 2.2 d\n- [ ] 3. e`).step;
      assert.deepEqual(stepOf("[ ]*"), { index: 2, total: 4, title: "2. b" });
      assert.deepEqual(stepOf("[x]"), { index: 3, total: 4, title: "2. b" });
      assert.deepEqual(stepOf("[x]", "TODO.md"), { index: 2, total: 5, title: "2. b" });
    });

    it("says which open tasks are optional", () => {
      assert.deepEqual(titlesOf("- [ ] * a\n  - [ ] b\n- [x]* c\n- [ ]* d (optional)\n- [ ] e"), [
        "a (optional)",
        "b (optional)",
        "c",
        "d (optional)",
        "e",
      ]);
    });

    it("continues with a required task when the step has no title or is finished", () => {
      const tasks: Task[] = [
        { title: "a", status: "completed" },
        { title: "b (optional)", status: "pending" },
        { title: "c", status: "pending" },
      ];
      for (const step of [null, { index: 9, total: 9, title: null }, { index: 1, total: 3, title: "a" }])
        assert.equal(nextOf({ step, tasks }), "c");
      assert.equal(nextOf({ step: { index: 1, total: 1, title: "a" }, tasks: tasks.slice(0, 1) }), null);
    });
  });

  it("reads a list however it was typed or saved", () => {
    const text = "# Café\n\n- [x] One\n- [ ] Twö\n";
    for (const variant of [
      ...["\r\n", "\r", "  \n"].map((end) => text.replaceAll("\n", end)),
      ...["* ", "+\t", "1. ", "12) ", "\t- ", "      - ", "> - ", ">> 1. ", "- - ", "-\u00a0"].map((marker) =>
        text.replaceAll("- ", marker),
      ),
      `\ufeff${text.replace("[x]", "[X]")}`,
      Buffer.from(`\ufeff${text}`, "utf16le"),
      Buffer.from(text, "latin1"),
      `---\ntags:\n# no\n- [ ] no\n---\n${text}`,
      `---\n${text}---\n`,
      text.replace("- [x] One", "\x1b[32m- [x] One\x1b[0m"),
      text.replace("# Café", "Café\n===="),
    ]) {
      const { goal, tasks } = listOf(variant);
      assert.deepEqual(
        { goal, tasks },
        {
          goal: "Café",
          tasks: [
            { title: "One", status: "completed" },
            { title: "Twö", status: "pending" },
          ],
        },
        String(variant),
      );
    }
  });

  it("skips what only looks like a task", () => {
    for (const hidden of [
      "```md\n- [ ] no\n```",
      "~~~\n```\n- [ ] no\n~~~",
      "````\n```\n- [ ] no\n```\n````",
      "    ```\n    - [ ] no\n    ```",
      "  ```\n  - [ ] never closed",
      "- ```\n  - [ ] no\n  ```",
      "> ```\n> - [ ] no",
      "```\n<!--\n> ```\n- [ ] no\n```",
      "```inline``` code",
      "<!--\n```\n- [ ] no\n-->",
      "<!-- - [ ] no -->",
      "text <!-- start\n- [ ] no\n-->",
      "Use `<!--` to start",
      "A lone <!-- is text",
      "- [x](url)\n- [x][ref]\n[ ] no\n- [link] no",
    ])
      assert.deepEqual(titlesOf(`- [ ] a\n${hidden}\n- [ ] b <!-- id -->`), ["a", "b"], hidden);
  });

  it("refuses what it cannot read, by name", () => {
    assert.equal(titlesOf(`- [ ] ${"long ".repeat(100)}`)[0]?.length, 300);
    assert.equal(titlesOf("- [ ] a\n".repeat(2000)).length, 2000);
    assert.throws(() => listOf("- [ ] a\n".repeat(2001)), /TODO\.md has more than 2,000 tasks/);
    assert.throws(() => listOf("a".repeat(1024 * 1024 + 1)), /TODO\.md is larger than 1 MB/);
    const linked = (link: string) =>
      planOf(makeScratch({ "../home/x": "", ".kiro/specs/a/tasks.md": { link } }));
    assert.throws(() => linked("../../../../home/x"), /tasks\.md leads outside/);
    assert.throws(() => linked("tasks.md"), { code: "IO_ERROR", message: /tasks\.md could not be read/ });
  });
});
