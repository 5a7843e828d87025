import assert from "node:assert/strict";
import { join } from "node:path";
import { readTime } from "../../src/engine/lookup/typed-time";
import { formatMoment } from "../../src/model/wording";
import { runWrite } from "../../src/service/tasks/run-write";
import { useClock } from "../support/clock";
import { useEngine, type Session } from "../support/engine";

describe("a typed time", () => {
  const thursday = new Date(2026, 11, 24, 10, 30, 5);
  const meanings = {
    "2 hours ago": "2026-12-24 08:30:05",
    "3 days ago": "2026-12-21 10:30:05",
    "2026-12-22": "2026-12-22 23:59:59",
    "2026-12-22 15:00:07": "2026-12-22 15:00:07",
    yesterday: "2026-12-23 23:59:59",
    today: "2026-12-24 10:30:05",
    "9:00": "2026-12-24 09:00:00",
    "15:00": "2026-12-23 15:00:00",
    "Tuesday 15:00": "2026-12-22 15:00:00",
    "thursday 15:00": "2026-12-17 15:00:00",
    friday: "2026-12-18 23:59:59",
    "dec 30": "2025-12-30 23:59:59",
  };
  it("is in the past and in local time, and a day is its end", () => {
    const read = Object.keys(meanings).map((text) => [text, formatMoment(readTime(text, thursday))]);
    assert.deepEqual(Object.fromEntries(read), meanings);
  });

  it("goes back by months to the last day of a shorter one", () => {
    const day = (text: string, now = new Date(2028, 2, 31, 9)) =>
      formatMoment(readTime(text, now)).slice(0, 10);
    assert.deepEqual(
      ["1 month ago", "last month", "1 month 2 days ago", "2 months ago", "30 days ago"].map((text) =>
        day(text),
      ),
      ["2028-02-29", "2028-02-29", "2028-02-27", "2028-01-31", "2028-03-01"],
    );
    assert.equal(day("1 year ago", new Date(2028, 1, 29, 9)), "2027-02-28");
  });

  it("is refused when it is partly something else, vague, or still to come", () => {
    const refusals = {
      "": /neither/,
      "2026-02-30": /neither/,
      "yesterday's fix": /only "yesterday"/,
      "tuesday 25:00": /only "tuesday"/,
      "1pm-3pm": /range/,
      "last night": /which day or hour/,
      december: /which day or hour/,
      "11/12/2026": /differs between countries/,
      tomorrow: /future/,
      "next friday": /future/,
      "today 15:00": /future/,
      "in 2 hours": /future/,
    };
    for (const [text, message] of Object.entries(refusals))
      assert.throws(() => readTime(text, thursday), { code: "UNKNOWN_REF", message }, text);
  });
});

describe("a time as a REF", () => {
  const open = useEngine();
  const clock = useClock();
  const hours = (count: number) => clock.move(count / 24);
  const labelAt = async (session: Session, ref: string) => (await session.call("show", { ref })).label;

  /** One checkpoint every two hours. The last was two hours ago. */
  async function saved(...labels: string[]) {
    const session = open();
    for (const label of labels) {
      session.write({ file: label });
      await session.save(label);
      hours(2);
    }
    return session;
  }

  it("is the newest checkpoint by then, unless a label is spelled so", async () => {
    const session = await saved("a", "b", "@1 hour ago", "d");
    const { createdAt } = await session.call("show", { ref: "b" });
    const refs = [
      "@5 hours ago",
      "@5 hours ago~1",
      `@${createdAt.replace(/\.\d+/, "")}`,
      "@now",
      "@1 hour ago",
      "@1 hour ago~1",
    ];
    assert.deepEqual(await Promise.all(refs.map((ref) => labelAt(session, ref))), [
      "b",
      "a",
      "b",
      "d",
      "@1 hour ago",
      "b",
    ]);
    await assert.rejects(labelAt(session, "@9 hours ago"), {
      message: /No checkpoint had been taken/,
      hint: /The oldest is chk_/,
    });
  });

  it("follows the folder from thread to thread", async () => {
    const session = await saved("a");
    await session.call("fork", { name: "try" });
    session.write({ file: "tried" });
    await session.save("tried");
    hours(2);
    await session.call("switchThread", { name: "main" });
    assert.equal(await labelAt(session, "@1 hour ago"), "tried");
    assert.equal((await session.call("show", { ref: "@now" })).thread, "main");
  });

  it("never names what only arrived here", async () => {
    const [there, here] = [await saved("theirs"), open()];
    const file = join(there.root, "history.bundle");
    await there.call("exportBundle", { file });
    await here.call("importBundle", { file });
    await assert.rejects(labelAt(here, "@1 hour ago"), { hint: /only this folder's own/ });
  });

  it("names the neighbours, and not an older state, when that time's checkpoint is gone", async () => {
    const session = await saved("a", "b", "c");
    const [after, , before] = (await session.call("list")).map(({ id }) => id);
    await session.call("delete", { ref: "b" });
    await assert.rejects(labelAt(session, "@3 hours ago"), {
      message: /thinned or deleted/,
      data: { before, after },
    });
    assert.equal(await labelAt(session, "@5 hours ago"), "a");

    await session.save("the same files");
    hours(2);
    session.write({ file: "later" });
    await session.save();
    await session.call("delete", { ref: "the same files" });
    assert.equal(await labelAt(session, "@1 hour ago"), "c");
  });

  it("does not move between a preview and its write", async () => {
    const session = await saved("a", "b", "c");
    const ref = "@5 hours ago";
    const { approval } = await session.call("restore", { ref, stage: "preview" });
    await runWrite(
      (stage, _, source = ref) => session.call("restore", { ref: source, ...stage }),
      () => hours(2),
    );
    assert.equal(session.read("file"), "a");
    await assert.rejects(session.call("restore", { ref, approved: approval }), { code: "PLAN_CHANGED" });
  });
});
