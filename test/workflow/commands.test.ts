import assert from "node:assert/strict";
import fc from "fast-check";
import { classifyCommand } from "../../src/workflow/commands/classify";

const classify = (command: string | string[], settings = {}) =>
  classifyCommand(command, { riskyCommands: [], checkCommands: [], ...settings });
const lines = (text: TemplateStringsArray) =>
  text.raw
    .join("")
    .trim()
    .split(/\n\s*| · /);

/** Names every command that gets another answer. */
function expectAll(
  commands: (string | string[])[],
  holds: (result: ReturnType<typeof classify>) => boolean,
  settings = {},
) {
  assert.deepEqual(
    commands.filter((command) => !holds(classify(command, settings))),
    [],
  );
}

describe("commands", () => {
  it("knows risky ones through wrappers and in compound lines", () => {
    const risky = lines`
      rm -rf build · /bin/rm -f -R a · \rm a --recursive · sudo -u me env A=1 time rm -r a · find . -name '*.o' -delete
      find . -exec sed -i s/a/b/ {} \; · ls | xargs -n 1 rm · echo $(rm -r a) · if true; then rm -r a; fi · (cd a && rm -r b)
      git reset --hard HEAD~1 · git -C app clean -fdx · git checkout -- . · git checkout . · git restore a · git stash · git stash pop
      npx -y prisma@5 migrate dev · pnpm exec knex migrate:latest · bundle exec rails db:migrate · python3 manage.py migrate
      uv run alembic upgrade head · php artisan migrate:fresh · npm run db:migrate · dotnet ef database update
      docker compose exec -T web bin/rails db:migrate · npx jscodeshift -t a.js src · npx @next/codemod@latest a
      sed -i.bak s/a/b/ f · perl -pi -e s/a/b/ f · bash -lc 'cd a && rm -r b' · curl a#b && rm -r c
      Remove-Item .\build -Recurse -Force · rd /s /q build · cmd.exe /c "RD /S build" · & "C:\Program Files\Git\git.exe" clean -f`;
    expectAll(
      [
        ...risky,
        "echo a # it's\nrm -r b",
        "rm \\\n -r a",
        "echo `rm -r a`",
        ["sh", "-c", "rm -r a"],
        ["rm", "-r", "a b"],
      ],
      ({ isRisky }) => isRisky,
    );
  });

  it("leaves harmless ones alone", () => {
    const harmless = lines`
      echo "rm -rf" · echo rm -rf a · echo 'a; rm -r b' · rm a · rm -f report · grep -r rm . · ls # ; rm -r a · rm "a -r"
      git commit -m "git reset --hard" · git reset HEAD a · git clean -nd · git stash list · git checkout -b a
      git restore --staged a · sed -n 1p f · prisma migrate status · rails db:migrate:status · jscodeshift --help
      npm install jest · cat test · test -f a · make clean · command -v pytest · tsc --version · echo npm test`;
    expectAll(
      [...harmless, "", [], ["echo", "a", "&&", "rm", "-r", "b"], "cat > a <<'END'\nrm -r a\nnpm test\nEND"],
      ({ isRisky, check }) => !isRisky && check === null,
    );
  });

  it("knows tests and builds whose exit code is their own", () => {
    const tests = lines`
      npm test · npm.cmd run test:unit -- -g a · npm -w app t · pnpm --filter app test · yarn jest · CI=1 npx vitest run
      node --test · python -m pytest -x · uv run pytest · .venv\Scripts\pytest.exe · cargo +nightly test · go test ./...
      ./gradlew clean :app:test · mvn -q verify · dotnet test · bundle exec rspec · make -j4 check · vendor/bin/phpunit
      cd app && npm test · npm run build && npm test · npm test > log 2>&1 · cd a || exit; npm test; · (npm test)
      timeout 60 npm test · jest --watchAll=false · jest $(ls | head -1) · sh -c "npm test"`;
    expectAll(
      [...tests, "npm test\n", ["npm", "test", "|", "a"]],
      ({ check, unreliable }) => check === "test" && unreliable === null,
    );
    const builds = lines`npm run build · npx tsc -p . · make · make -j 4 · cargo build · go build · mvn package -DskipTests · gradle build -x test`;
    expectAll(builds, ({ check, unreliable }) => check === "build" && unreliable === null);
  });

  it("says when the exit code may be another's", () => {
    const doubtful = lines`
      npm test | tail · npm test 2>&1 | tee a · npm test; echo a · npm test || true · npm test & · ! npm test · true || npm test
      npm test && git push · (npm test) | cat · sh -c 'npm test' | cat · sh -c 'npm test | cat' · npm test; npm run build
      jest --watch · npm run test:watch · tsc -w · vitest · if npm test; then echo a; fi`;
    expectAll(
      [...doubtful, "npm test\necho a", `npm test ${"a".repeat(9000)} | cat`],
      ({ check, unreliable }) => check !== null && unreliable !== null,
    );
  });

  it("follows the user's patterns", () => {
    const settings = {
      riskyCommands: [
        "terraform apply",
        "./bin/reset-*",
        "kubectl * delete",
        "!git stash",
        "!rm -rf dist",
        "",
        "!",
      ],
    };
    expectAll(
      lines`sudo Terraform apply -auto · bin/reset-db now · kubectl -n a delete b · git stash; rm -r a`,
      ({ isRisky }) => isRisky,
      settings,
    );
    expectAll(
      lines`terraform applying · echo terraform apply · git stash pop · rm -rf dist`,
      ({ isRisky }) => !isRisky,
      settings,
    );
    const checkCommands = ["./ci.sh", "npm run build"];
    expectAll(lines`bash ci.sh fast · A=1 npm run build`, ({ check }) => check === "test", { checkCommands });
    assert.equal(classify("npm test", { checkCommands }).check, null);
    assert.deepEqual(
      ["tsc", "jest"].map((command) => classify(command, { checkCommands: ["!tsc"] }).check),
      [null, "test"],
    );
  });

  it("shows a command on one line, without secrets", () => {
    assert.equal(classify(["npm", "test", "-g", "a b", "--x=1"]).text, "npm test -g 'a b' --x=1");
    assert.equal(classify("A=1 B='x y' make test V=1\n\x1b").text, "A=*** B=*** make test V=1");
    assert.equal(classify(["sh", "-c", "A=1 npm test --token=b"]).text, "sh -c 'A=*** npm test --token=***'");
    assert.equal(classify("psql postgres://me:p@ss@db/a").text, "psql postgres://me:***@db/a");
    for (const prefix of ["ghp_", "sk-", "sk_live_", "AKIA", "eyJ"])
      assert.equal(classify(`./deploy ${prefix}${"A1".repeat(10)} eu`).text, `./deploy ${prefix}*** eu`);
    for (const plain of [
      "pytest sk-learn-compatibility-tests",
      "make task-1234567890123456789",
      "docker run -p 80:80 a",
    ])
      assert.equal(classify(plain).text, plain);
    assert.equal(classify("a ".repeat(500)).text.length, 200);
    const secret = lines`
      cd a && K=hunter2 b · env -i K="a hunter2" b · export K=hunter2 · a --password hunter2 · a --api-key='b hunter2'
      a --token "hunter2 · git clone https://hunter2@host/a · curl -H "Authorization: Bearer hunter2" · mysql -uroot -phunter2
      docker run -e "DB_PASSWORD=a hunter2" b · $env:K = "hunter2"; a · curl 'host/a?access_token=hunter2' · mvn -Ddb.password=hunter2
      sshpass -p hunter2 ssh a · docker login -u a -p hunter2 · redis-cli -a hunter2 ping · aws configure set aws_secret_access_key hunter2`;
    const argv = [
      ["env", "A=1", "K=a hunter2", "L=b hunter2", "b"],
      ["a", "--password", "it's hunter2"],
      ["a", "--password=b hunter2"],
      ["sh", "-c", "K='a hunter2' b"],
    ];
    expectAll([...secret, ...argv], ({ text }) => !text.includes("hunter2"));
  });

  it("never throws", () => {
    const piece = fc.oneof(
      fc.string(),
      fc.constantFrom(..."${ $( ) ' \" ` \\ \n <<A A # && | sh -c rm $ { }".split(" "), " "),
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        for (const command of [pieces, pieces.join("")])
          assert.ok(classify(command, { riskyCommands: pieces }).text.length <= 200);
      }),
      { numRuns: 500 },
    );
    for (const unit of ["sudo ", "'", "(", "$'", "A=", "-r ", "sh -c "])
      assert.equal(classify(`rm -r a; ${unit.repeat(100_000)}`).isRisky, true);
  });
});
