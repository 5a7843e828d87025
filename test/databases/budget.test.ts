import assert from "node:assert/strict";
import { useEngine } from "../support/engine";
import { rowsSaved, TABLE, useSqlite, WAL } from "../support/sqlite";

describe("An ignored database that fills the disk budget", () => {
  const connect = useSqlite();
  const open = useEngine();

  it("keeps the version before its last change, though only its log has changed since", async () => {
    const session = open({ ".gitignore": "dev.db*" });
    const fill = "insert into t(text) select hex(randomblob(1000)) from generate_series(1, 600);";
    const setUp = `${WAL} pragma wal_autocheckpoint = 0; ${TABLE} ${fill} pragma wal_checkpoint(truncate);`;
    const writer = await connect(session.path("dev.db"), setUp);
    const ids: string[] = [];
    for (let count = 0; count < 8; count++) {
      await writer.run("update t set text = hex(randomblob(1000));");
      ids.push((await session.call("save", { type: "auto" })).checkpoint.id);
    }
    await session.call("setConfig", { key: "retention.maxSize", value: "4MB" });
    await session.call("prune");
    await assert.rejects(rowsSaved(session, ids[1]));
    assert.equal(await rowsSaved(session, ids.at(-2)), 600);
    assert.deepEqual((await session.call("verify")).problems, []);
  });
});
