import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "pg";
import type { Query } from "../../src/remotes/postgres/database";
import { migrate, MIGRATIONS } from "../../src/remotes/postgres/migrations";
import { MAX_DOCUMENT_BYTES, MAX_OBJECT_BYTES } from "../../src/remotes/remote";
import { POSTGRES_USER, startPostgres, type TestServer } from "../support/servers";
import { makeCertificates, type Certificates } from "./certificates";
import { conforms } from "./conformance";
import { all, entryOf, fails, hashOf, listedIds, newProject, objectsOf, push, useRemotes } from "./samples";
import { conformsAsServer } from "./server-conformance";

describe("A PostgreSQL remote", () => {
  let server: TestServer;
  let folder: string;
  let certificates: Certificates;
  before(async () => {
    folder = fs.mkdtempSync(join(tmpdir(), "chk-tls-"));
    certificates = makeCertificates(folder, "certified");
    const access = [
      "hostssl all certified 127.0.0.1/32 cert",
      "hostnossl all encrypted 127.0.0.1/32 reject",
      "hostssl all plain 127.0.0.1/32 reject",
    ];
    server = await startPostgres({ tls: certificates.server, access });
  });
  after(async () => {
    await server?.stop();
    fs.rmSync(folder, { recursive: true });
  });
  conforms((project) => ({ url: server.url(project), password: server.password }));
  conformsAsServer(() => server);

  const remotes = useRemotes();
  const open = (query: string, { user = POSTGRES_USER, database = "postgres", host = "127.0.0.1" } = {}) =>
    remotes.open({
      url: `postgres://${user}@${host}:${server.port}/${database}?${query}`,
      password: server.password,
    });

  async function administer(database = "postgres"): Promise<Query> {
    const { port, password } = server;
    const client = new Client({
      host: "127.0.0.1",
      port,
      user: POSTGRES_USER,
      password,
      database,
      ssl: false,
    });
    await client.connect();
    remotes.later(() => client.end());
    return async (text, values) => (await client.query(text, values)).rows;
  }

  async function newDatabase() {
    const database = newProject().replace("-", "_");
    await (
      await administer()
    )(`CREATE DATABASE ${database}`);
    return { database, query: await administer(database) };
  }

  const addUser = (query: Query, name: string) =>
    query(`CREATE ROLE ${name} LOGIN PASSWORD '${server.password}'`);
  const versionsIn = async (query: Query) =>
    (await query("SELECT version FROM checkpoint.migrations ORDER BY 1")).map(({ version }) => version);
  const VERSIONS = MIGRATIONS.map((_, index) => index + 1);

  describe("schema", () => {
    it("is made by the first write, once, when eight clients start together", async () => {
      const { database, query } = await newDatabase();
      const clients = await Promise.all(Array.from({ length: 8 }, () => open("", { database })));
      assert.deepEqual(await listedIds(clients[0]), []);
      assert.deepEqual(await query("SELECT FROM pg_namespace WHERE nspname = 'checkpoint'"), []);
      await Promise.all(clients.map((remote, number) => push(remote, entryOf(number), "a")));
      assert.deepEqual(await versionsIn(query), VERSIONS);
      assert.equal((await listedIds(clients[0])).length, 8);
    });

    it("takes only the steps that it lacks, all or none, and is then refused as newer", async () => {
      const { database, query } = await newDatabase();
      const remote = await open("", { database });
      await push(remote, entryOf(1), "a");
      const steps = [...MIGRATIONS, "ALTER TABLE checkpoint.checkpoints ADD note text DEFAULT 'kept'"];
      await query("BEGIN");
      await assert.rejects(migrate(query, [...steps, "SELECT no_such_function()"]), /no_such_function/);
      await query("ROLLBACK");
      assert.deepEqual(await versionsIn(query), VERSIONS);

      await query("BEGIN");
      assert.equal(await migrate(query, steps), steps.length);
      await query("COMMIT");
      assert.deepEqual(await query("SELECT id, note FROM checkpoint.checkpoints"), [
        { id: entryOf(1).id, note: "kept" },
      ]);
      await fails(open("", { database }), "REMOTE_TOO_NEW");
      await fails(remote.putObjects(objectsOf("b")), "REMOTE_TOO_NEW");
    });

    it("goes into a schema that an administrator made, where a read-only role can pull", async () => {
      const { database, query } = await newDatabase();
      await addUser(query, "pusher");
      await addUser(query, "reader");
      const pusher = await open("", { database, user: "pusher" });
      await fails(push(pusher, entryOf(1), "a"), "REMOTE_DENIED", /permission denied/);
      await query("CREATE SCHEMA checkpoint AUTHORIZATION pusher");
      await push(pusher, entryOf(1), "a");
      await query(`GRANT USAGE ON SCHEMA checkpoint TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA checkpoint TO reader;
                   ALTER ROLE reader SET default_transaction_read_only = on`);

      const reader = await open("", { database, user: "reader" });
      assert.deepEqual(await all(reader.getEntries(await listedIds(reader))), [entryOf(1)]);
      assert.deepEqual(new Map(await all(reader.getObjects([hashOf("a")]))), objectsOf("a"));
      await fails(reader.putObjects(objectsOf("b")), "REMOTE_DENIED");
      await fails(reader.publish([entryOf(2)], []), "REMOTE_DENIED");

      await (await open("", { database })).publish([entryOf(1, { label: "new" })], []);
      assert.deepEqual(
        await query(
          "SELECT pushed_by, updated_by, updated_at > pushed_at AS later FROM checkpoint.checkpoints",
        ),
        [{ pushed_by: "pusher", updated_by: POSTGRES_USER, later: true }],
      );
    });
  });

  it("answers the manual's queries, and the first through the index", async () => {
    const manual = fs.readFileSync(join(__dirname, "../../docs/reference/remotes.md"), "utf8");
    const [byFile, byCheck, , removeProject] = [...manual.matchAll(/```sql\n([^`]*)```/g)].map(
      ([, sql]) => sql,
    );
    const [remote, query] = [await open("project=web"), await administer()];
    const about = (name: string, path: string) => ({
      about: { agent: { name }, changed: ["README.md", path] },
    });
    await push(
      remote,
      entryOf(1, { label: "a\0b\ud800 \\u0000 😀", ...about("claude", "src/auth.ts") }),
      "a",
    );
    const others = [
      entryOf(2, { ...about("codex", "src/auth.ts"), git: { branch: "main" }, checks: [{ result: "fail" }] }),
      entryOf(3, {
        ...about("claude", "src/main.ts"),
        git: { branch: "main" },
        checks: [{ result: "pass" }],
      }),
    ];
    await remote.publish(
      [...others, ...Array.from({ length: 1000 }, (_, number) => entryOf(10 + number))],
      [],
    );

    const found = await query(byFile);
    assert.deepEqual(
      found.map(({ id, label, pushed_by }) => [id, label, pushed_by]),
      [[entryOf(1).id, "a\ufffdb\ufffd \\u0000 😀", POSTGRES_USER]],
    );
    assert.deepEqual(
      (await query(byCheck)).map(({ id }) => id),
      [entryOf(2).id],
    );
    await query("VACUUM ANALYZE checkpoint.checkpoints");
    assert.match(JSON.stringify(await query(`EXPLAIN ${byFile}`)), /Index Scan on checkpoints_metadata/);

    await query(removeProject);
    assert.deepEqual([await listedIds(remote), await remote.missing([hashOf("a")])], [[], [hashOf("a")]]);
  });

  it("leaves out oversized and malformed rows that someone else wrote", async () => {
    const project = newProject();
    const [remote, query] = [await open(`project=${project}`), await administer()];
    await push(remote, entryOf(1), "a");
    const change = (table: string, how: string) =>
      query(`UPDATE checkpoint.${table} SET ${how} WHERE project = $1`, [project]);
    await change("objects", `bytes = repeat('x', ${MAX_OBJECT_BYTES + 1})::bytea`);
    assert.deepEqual(await all(remote.getObjects([hashOf("a")])), []);
    await change(
      "checkpoints",
      `document = repeat('x', ${MAX_DOCUMENT_BYTES + 1}), revision = revision || '0'`,
    );
    assert.deepEqual(await all(remote.getEntries([entryOf(1).id])), []);
    assert.deepEqual(await all(remote.list()), [{ id: entryOf(1).id, revision: "0".repeat(16) }]);
    await change("checkpoints", "id = id || '0'");
    assert.deepEqual(await listedIds(remote), []);
  });

  it("takes nothing from PG variables", async () => {
    let strayConnections = 0;
    const variables = {
      PGHOST: folder,
      PGPORT: String(await remotes.listen(() => strayConnections++)),
      PGUSER: "stranger",
      PGDATABASE: "elsewhere",
      PGPASSWORD: server.password,
      PGOPTIONS: "-c default_transaction_read_only=on",
      PGREPLICATION: "true",
      PGSSLMODE: "verify-full",
      PGSSLNEGOTIATION: "direct",
    };
    const before = process.env;
    remotes.later(() => (process.env = before));
    process.env = { ...before, ...variables };
    await push(await open(`project=${newProject()}&sslmode=disable`), entryOf(1), "a");
    await fails(remotes.open({ url: server.url("a") }), "REMOTE_DENIED", /none is set/);
    await fails(open("", { database: "" }), "REMOTE_UNAVAILABLE", /database "tester" does not exist/);
    assert.equal(strayConnections, 0);
  });

  it("survives a server that asks for Kerberos", async () => {
    const request = Buffer.from("520000000800000007", "hex");
    const port = await remotes.listen((socket) => socket.once("data", () => socket.write(request)));
    const url = `postgres://ann@127.0.0.1:${port}/work?sslmode=disable`;
    await fails(remotes.open({ url }), "REMOTE_UNAVAILABLE", /authentication/);
  });

  describe("TLS", () => {
    before(async () => {
      const query = await administer();
      for (const name of ["certified", "encrypted", "plain"]) await addUser(query, name);
      await query("GRANT pg_read_all_data TO certified, encrypted, plain");
    });

    it("is used, or not, as each sslmode says", async () => {
      const outcomes: Record<string, string[]> = {};
      for (const mode of ["disable", "allow", "prefer", "require"]) {
        outcomes[mode] = await Promise.all(
          ["encrypted", "plain"].map((user) =>
            open(`sslmode=${mode}`, { user }).then(
              () => user,
              (error) => error.code,
            ),
          ),
        );
      }
      assert.deepEqual(outcomes, {
        disable: ["REMOTE_DENIED", "plain"],
        allow: ["encrypted", "plain"],
        prefer: ["encrypted", "plain"],
        require: ["encrypted", "REMOTE_DENIED"],
      });
    });

    it("checks the authority, and with verify-full the name", async () => {
      const { ca, otherCa } = certificates;
      await open(`sslmode=verify-full&sslrootcert=${ca}`);
      await open(`sslmode=verify-ca&sslrootcert=${ca}`, { host: "localhost" });
      await fails(
        open(`sslmode=verify-full&sslrootcert=${ca}`, { host: "localhost" }),
        "REMOTE_UNAVAILABLE",
        /TLS failed.*localhost/,
      );
      for (const query of [
        "sslrootcert=system",
        ...["require", "verify-ca"].map((mode) => `sslmode=${mode}&sslrootcert=${otherCa}`),
      ])
        await fails(open(query), "REMOTE_UNAVAILABLE", /TLS failed/);
      await fails(open(`sslrootcert=${folder}/absent`), "REMOTE_UNAVAILABLE", /cannot be read.*absent/);
    });

    it("signs in with a client certificate", async () => {
      const { cert, key } = certificates.client;
      const url = `postgres://certified@127.0.0.1:${server.port}/postgres?sslmode=require`;
      assert.deepEqual(
        await listedIds(await remotes.open({ url: `${url}&sslcert=${cert}&sslkey=${key}` })),
        [],
      );
      await fails(remotes.open({ url }), "REMOTE_DENIED", /certificate/);
    });
  });
});
