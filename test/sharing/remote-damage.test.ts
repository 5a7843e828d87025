import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { createClient } from "@redis/client";
import { Client } from "pg";
import { SMALL_REMOTE } from "../../src/engine/sharing/read-back";
import { threadToOffer } from "../../src/model/wording/sharing";
import { openRemote } from "../../src/remotes/open-remote";
import type { Remote } from "../../src/remotes/remote";
import { hashOf } from "../../src/store/encoding/hashing";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { readDisposable, writeDisposable } from "../../src/store/disk/whole-files";
import { stored } from "../hazards/steps";
import { all } from "../remotes/samples";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { POSTGRES_USER, startPostgres, startRedis, type TestServer } from "../support/servers";
import { flip } from "../support/store-damage";
import { addRemote, assertWhole, directoryRemote, labelsByThread } from "./machines";

const KINDS = {
  "a directory": {
    start: undefined,
    empty: (_: TestServer, laptop: Session) =>
      fs.promises.rm(join(laptop.root, "remote/project-default"), { recursive: true }),
  },
  PostgreSQL: {
    start: startPostgres,
    async empty({ port, password }: TestServer) {
      const client = new Client({
        host: "127.0.0.1",
        port,
        password,
        user: POSTGRES_USER,
        database: "postgres",
      });
      await client.connect();
      await client.query("DROP SCHEMA checkpoint CASCADE").finally(() => client.end());
    },
  },
  Redis: {
    start: startRedis,
    async empty({ port, password }: TestServer) {
      const client = await createClient({ socket: { host: "127.0.0.1", port }, password, RESP: 2 }).connect();
      await client.flushAll().finally(() => client.destroy());
    },
  },
};

const failureOf = async (machine: Session) => (await machine.call("remotes"))[0].failure?.code;
const warningsOf = async (machine: Session) =>
  (await machine.call("status")).warnings.map(({ code }) => code).filter((code) => code.startsWith("REMOTE"));
const diagnosisOf = async (machine: Session) =>
  (await machine.call("doctor")).checks.find(({ name }) => name === "Remote origin");

for (const [kind, { start, empty }] of Object.entries(KINDS)) {
  describe(`damage on ${kind}`, () => {
    const open = useEngine();
    let server: TestServer | undefined;
    let projects = 0;
    before(async () => void (server = await start?.()));
    after(() => server?.stop());

    /** Only the second of three checkpoints has the file `dir/only`. */
    async function pushedThree(only: string | Buffer = "only in two") {
      const [laptop, desktop] = [open({ a: "1" }), open()];
      const url = server?.url(`project-${++projects}`) ?? directoryRemote(laptop);
      for (const machine of [laptop, desktop]) {
        Object.assign(machine.env, { CHECKPOINT_PASSWORD_ORIGIN: server?.password });
        await addRemote(machine, url);
      }
      const one = await laptop.save("one");
      laptop.write({ "dir/only": only });
      const two = await laptop.save("two");
      laptop.remove("dir");
      laptop.write({ a: "3" });
      const three = await laptop.save("three");
      await laptop.call("push");
      const tamper = async (change: (remote: Remote) => Promise<unknown>) => {
        const remote = await openRemote({ url, password: server?.password });
        await change(remote).finally(() => remote.close());
      };
      return { laptop, desktop, one, two, three, tamper };
    }

    const flipObject = (hash: string) => async (remote: Remote) => {
      const [[, bytes]] = await all(remote.getObjects([hash]));
      await remote.putObjects(new Map([[hash, bytes.with(-1, bytes.at(-1) ^ 1)]]));
    };

    it("lets the whole checkpoints arrive in their line, names the other, and is mended by a push", async () => {
      const { laptop, desktop, one, two, three, tamper } = await pushedThree();
      await tamper(flipObject(hashOf("only in two")));
      const { added, damaged, warnings } = await desktop.call("pull");
      assert.deepEqual(added, [one.id, three.id]);
      assert.deepEqual(damaged, [{ id: two.id, label: "two", lost: "the file dir/only" }]);
      assert.match(warnings[0].message, /lost the file dir\/only.*next push/);
      assert.equal((await desktop.call("show", { ref: "three" })).parent, one.id);
      assert.deepEqual(await warningsOf(desktop), ["REMOTE_DAMAGED"]);

      // A mirror's push reads nothing back unless it is told.
      assert.deepEqual((await laptop.call("push", { check: "due" })).mended, [two.id]);
      const mended = await desktop.call("pull");
      assert.deepEqual([mended.added, threadToOffer(mended, "main")], [[two.id], undefined]);
      assert.equal(await stored(desktop, "two", "dir/only"), "only in two");
      assert.deepEqual([await failureOf(laptop), await failureOf(desktop)], [undefined, undefined]);
      const again = await laptop.call("push");
      assert.deepEqual([again.mended, again.objects], [[], 0]);
      await assertWhole(desktop);
    });

    it("keeps what the sender chose to include when a folder that sends less mends it", async () => {
      const { laptop, desktop, tamper } = await pushedThree();
      await laptop.call("changeRemote", { name: "origin", ignored: true, approved: true });
      laptop.write({ ".env": "backed up", a: "4" });
      const four = await laptop.save("four");
      await laptop.call("push");
      await desktop.call("pull");
      await tamper(flipObject(hashOf("4")));
      assert.deepEqual((await desktop.call("push")).mended, [four.id]);
      const third = open();
      Object.assign(third.env, { CHECKPOINT_PASSWORD_ORIGIN: server?.password });
      await addRemote(third, (await laptop.call("remotes"))[0].url);
      await third.call("pull");
      await third.call("restore", { ref: "four" });
      assert.deepEqual(fs.readdirSync(third.folder), [".env", "a"]);
    });

    it("tells the sender of a damaged piece though nobody has pulled, and sends only that", async () => {
      const large = noise(PIECE_SIZE + 100, "large");
      const { laptop, desktop, two, tamper } = await pushedThree(large);
      await tamper(flipObject(hashOf(large.subarray(PIECE_SIZE))));
      assert.match((await diagnosisOf(laptop)).message, /Unhealthy.*1 damaged checkpoint.*dir\/only/);
      assert.deepEqual(await warningsOf(laptop), ["REMOTE_DAMAGED"]);
      const { mended, objects } = await laptop.call("push");
      assert.deepEqual([mended, objects, (await diagnosisOf(laptop)).status], [[two.id], 1, "ok"]);
      assert.equal((await desktop.call("pull")).added.length, 3);
    });

    it("takes no record that has changed, even into one that is valid", async () => {
      const { laptop, desktop, two, tamper } = await pushedThree();
      await tamper(async (remote) => {
        const [entry] = await all(remote.getEntries([two.id]));
        await remote.publish([{ ...entry, document: entry.document.replace('"two"', '"twn"') }], []);
      });
      assert.deepEqual((await desktop.call("pull")).damaged, [
        { id: two.id, label: null, lost: "its record" },
      ]);
      assert.deepEqual((await laptop.call("push")).mended, [two.id]);
      await desktop.call("pull");
      assert.deepEqual(
        Object.values(await labelsByThread(desktop))
          .flat()
          .sort(),
        ["one", "three", "two"],
      );
    });

    it("refuses a pull once it has been emptied, shows that, and is filled again by a push that says so", async () => {
      const { laptop, desktop } = await pushedThree();
      await desktop.call("pull");
      await empty(server, laptop);
      await assert.rejects(desktop.call("pull"), { code: "REMOTE_LOST", message: /was emptied/ });
      assert.match((await diagnosisOf(laptop)).message, /Unhealthy.*was emptied/);
      for (const machine of [laptop, desktop]) assert.deepEqual(await warningsOf(machine), ["REMOTE_LOST"]);
      const { pushed, warnings } = await laptop.call("push");
      assert.deepEqual([pushed.length, warnings.map(({ code }) => code)], [3, ["REMOTE_LOST"]]);
      assert.deepEqual((await desktop.call("pull")).warnings, []);
      assert.deepEqual([await failureOf(laptop), await failureOf(desktop)], [undefined, undefined]);
    });

    if (start) return;

    const filesIn = (laptop: Session, directory: string) => {
      const path = join(laptop.root, "remote/project-default", directory);
      return fs.readdirSync(path).map((name) => join(path, name));
    };

    it("loses nothing to a damaged table, and only the end of a pack that is cut short", async () => {
      const { laptop, desktop } = await pushedThree();
      const [pack] = filesIn(laptop, "objects");
      flip(pack, 42);
      const { added, damaged } = await desktop.call("pull");
      assert.deepEqual([added.length, damaged], [3, []]);
      fs.truncateSync(pack, fs.statSync(pack).size - 1);
      assert.equal((await laptop.call("push")).objects, 1);
    });

    it("offers the newest checkpoint that arrived, when a damaged record has cut its line in two", async () => {
      const { laptop, desktop, two, three } = await pushedThree();
      flip(
        filesIn(laptop, "checkpoints").find((path) => path.includes(two.id)),
        '"two"',
      );
      const { newest, next } = threadToOffer(await desktop.call("pull"), "main");
      assert.deepEqual([newest.id, next], [three.id, "restore"]);
    });

    for (const call of ["pull", "probeRemote"] as const)
      it(`is healthy again once ${call} finds the directory that a push had missed`, async () => {
        const { laptop } = await pushedThree();
        const [root, away] = [join(laptop.root, "remote"), join(laptop.root, "away")];
        fs.renameSync(root, away);
        await assert.rejects(laptop.call("push"), { code: "CONFIRMATION_REQUIRED" });
        fs.renameSync(away, root);
        await laptop.call(call);
        assert.deepEqual([await failureOf(laptop), await warningsOf(laptop)], [undefined, []]);
      });

    it("names a record that is no longer listed", async () => {
      const { laptop, two } = await pushedThree();
      fs.rmSync(filesIn(laptop, "checkpoints").find((path) => path.includes(two.id)));
      assert.match((await diagnosisOf(laptop)).message, /Unhealthy.*lost its record/);
      const { pushed, warnings } = await laptop.call("push");
      assert.deepEqual(pushed, [two.id]);
      assert.match(warnings[0].message, /had lost 1 checkpoint/);
    });

    it("reads a large remote back when asked, when told of damage, and once a week", async () => {
      const large = noise(SMALL_REMOTE.bytes + 1, "large");
      const { laptop, desktop, two, tamper } = await pushedThree(large);
      const mendedAfterDamage = async (then: () => unknown, input = {}) => {
        await tamper(flipObject(hashOf(large)));
        await then();
        return (await laptop.call("push", input)).mended;
      };
      assert.deepEqual(await mendedAfterDamage(() => {}), []);
      assert.deepEqual((await laptop.call("push", { check: "all" })).mended, [two.id]);
      const toldByPull = async () => {
        await desktop.call("pull");
        assert.equal((await diagnosisOf(laptop)).status, "warning");
      };
      assert.deepEqual(await mendedAfterDamage(toldByPull), [two.id]);
      const health = join(await laptop.storePath(), "remote-health");
      const weekLater = () => {
        const [noted] = JSON.parse(readDisposable(nodeFileSystem, health).toString());
        const aged = [{ ...noted, checkedAt: noted.checkedAt - 7 * 86_400_000 }];
        writeDisposable(nodeFileSystem, health, Buffer.from(JSON.stringify(aged)));
      };
      assert.deepEqual(await mendedAfterDamage(weekLater, { check: "due" }), [two.id]);
    });

    it("still pushes, and names what it cannot mend because its own copy is damaged too", async () => {
      const only = noise(3000, "only");
      const { laptop, two, tamper } = await pushedThree(only);
      await tamper(flipObject(hashOf(only)));
      flip(join(await laptop.storePath(), "packs/00000001.pack"), only.subarray(100, 140));
      await laptop.restart();
      laptop.write({ a: "4" });
      const four = await laptop.save();
      const { pushed, damaged } = await laptop.call("push");
      assert.deepEqual([pushed, damaged.map(({ id }) => id)], [[four.id], [two.id]]);
      assert.equal(await failureOf(laptop), "REMOTE_DAMAGED");
    });

    it("writes nothing where a directory has gone until that is agreed to, and goes on if it comes back", async () => {
      const { laptop, desktop } = await pushedThree();
      const [root, away] = [join(laptop.root, "remote"), join(laptop.root, "away")];
      fs.renameSync(root, away);
      await assert.rejects(desktop.call("pull"), { code: "REMOTE_LOST", message: /does not exist/ });
      assert.equal((await diagnosisOf(desktop)).status, "warning");
      // As a mount point looks while its disk is away.
      fs.mkdirSync(root);
      await assert.rejects(laptop.call("push"), { code: "CONFIRMATION_REQUIRED", message: /not mounted/ });
      assert.deepEqual([fs.readdirSync(root), await failureOf(laptop)], [[], "REMOTE_LOST"]);
      fs.renameSync(away, root);
      assert.deepEqual([(await laptop.call("push")).warnings, await failureOf(laptop)], [[], undefined]);

      fs.rmSync(root, { recursive: true });
      await assert.rejects(laptop.call("push"), { code: "CONFIRMATION_REQUIRED" });
      await laptop.call("changeRemote", { name: "origin", approved: true });
      assert.equal((await laptop.call("push")).pushed.length, 3);
    });

    it("says that it was replaced, when another copy's history has taken its place", async () => {
      const { laptop } = await pushedThree();
      await empty(server, laptop);
      const copy = open({ a: "3" });
      await addRemote(copy, directoryRemote(laptop));
      const { id } = await copy.save();
      await copy.call("push");
      const { added, warnings } = await laptop.call("pull");
      assert.deepEqual(added, [id]);
      assert.match(warnings[0].message, /was replaced/);
    });
  });
}
