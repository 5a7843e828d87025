import assert from "node:assert/strict";
import { useRepo } from "../review/commit-rig";
import { Cli } from "../support/cli";
import { useBackground } from "./background";

describe("checkpoint commit", () => {
  const open = useRepo();
  const start = useBackground();
  const PROMPT = "Add the private plan\n# Details";

  async function ready({ keep = true } = {}) {
    const repo = await open({ f: "a\n" });
    const turn = await repo.turn({ f: "z\n" }, { prompt: PROMPT, keep });
    const cli = new Cli(repo.session);
    const edit = (script: string) => {
      repo.hook("editor", script, "..");
      return cli.onTerminal(["commit"], {
        env: { GIT_EDITOR: repo.session.path("../editor"), TMPDIR: repo.session.root },
      });
    };
    return { repo, turn, cli, edit, message: () => repo.sh("git log -1 --format=%B").trim() };
  }

  it("commits a turn with the given message, and asks nothing", async () => {
    const { repo, turn, cli } = await ready({ keep: false });
    assert.equal(cli.error(["commit", "-m", "Work"], 1).code, "NOTHING_TO_DO");
    assert.equal(cli.error(["commit", "--turn", turn, "-m", ""], 2).code, "INVALID_INPUT");
    const { commit, message } = cli.json(["commit", "--turn", turn, "-m", "#1 Work", "-m", "More"]);
    assert.deepEqual([commit, message, repo.status()], [repo.head(), "#1 Work\n\nMore", []]);
  });

  it("commits through a warm engine, with the fix that a hook asked for", async () => {
    const { repo, cli } = await ready();
    await start(cli, ["watch"]).prints(/Watching/);
    repo.hook("pre-commit", "git show :f | grep -q fixed");
    repo.session.write({ f: "fixed\n" });
    assert.match(cli.error(["commit", "-m", "Work"], 1).hint, /rewritten in f .* --with-rewrites/);
    cli.json(["commit", "-m", "Work", "--with-rewrites"]);
    assert.deepEqual([repo.show("f"), repo.status()], ["fixed\n", []]);
  });

  it("shows a script the draft, and with --yes commits a message that has no prompt", async () => {
    const { cli, message } = await ready();
    const { code, data } = cli.error(["commit"], 4);
    assert.deepEqual([code, data.plan.files], ["CONFIRMATION_REQUIRED", [{ kind: "modified", path: "f" }]]);
    assert.match(data.plan.message, /^Add the private plan/);
    assert.match(
      cli.text(["commit", "--dry-run"]),
      /1 file to commit on main:\n +modified +f\nMessage:\n +Add the private/,
    );
    assert.equal(message(), "work");
    assert.match(cli.text(["commit", "--yes"]), /^Committed 1 file as \w{7} on main: Update f\n$/);
    assert.equal(message(), "Update f");
  });

  it("opens git's editor on the draft, and keeps the message when a hook fails", async () => {
    const { repo, cli, edit, message } = await ready();
    repo.hook("pre-commit", "printf 'first problem\\n\\033[31msecond problem'; exit 1");
    const { status, screen } = await edit('grep -q "modified  f" "$1" && sed -i s/private/new/ "$1"').ended;
    assert.equal(status, 1);
    assert.match(screen, /first problem\nsecond problem\n.*A git hook refused/s);
    repo.session.remove(".git/hooks/pre-commit");
    cli.text(["commit", "--file", /--file\s+(\S+)`/.exec(screen)?.[1] ?? ""]);
    assert.equal(message(), "Add the new plan\n\nPrompt: Add the new plan\n# Details");
  });

  it("commits nothing for an empty message or a failed editor, and asks about a draft that was not saved", async () => {
    const { edit, message } = await ready();
    assert.match((await edit(': > "$1"').ended).screen, /message is empty/);
    assert.match((await edit("exit 1").ended).screen, /editor failed/);
    assert.equal(message(), "work");
    const terminal = edit("true");
    await terminal.shows("# Details");
    await terminal.shows("[y/N]");
    terminal.type("y\n");
    assert.equal((await terminal.ended).status, 0);
    assert.match(message(), /^Add the private plan/);
  });

  it("stops a hook on Ctrl-C", async () => {
    const { repo, cli, message } = await ready();
    repo.hook("pre-commit", "echo checking; exec sleep 600");
    const terminal = cli.onTerminal(["commit", "-m", "Work"]);
    await terminal.shows("checking");
    terminal.type("\x03");
    assert.match((await terminal.ended).screen, /Cancelled/);
    assert.deepEqual([message(), await repo.kept()], ["work", ["f"]]);
  });

  it("leaves no reverse of the commit staged when it is killed", async () => {
    const { repo, cli, message } = await ready();
    repo.hook("post-commit", "kill -KILL $(ps -o ppid= -p $PPID)");
    assert.equal(cli.run(["commit", "-m", "Work"], { env: { TMPDIR: repo.session.root } }).status, null);
    assert.deepEqual([message(), repo.status(), await repo.kept()], ["Work", [], []]);
  });

  it("ends with 3 when a hook adds more than was chosen", async () => {
    const { repo, cli } = await ready();
    repo.session.write({ mine: "1\n" });
    repo.hook("pre-commit", "git add -A");
    assert.equal(cli.json(["commit", "-m", "Work"], { status: 3 }).warnings[0].code, "HOOK_ADDED");
  });
});
