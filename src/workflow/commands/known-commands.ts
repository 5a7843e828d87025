// Each pattern matches the start of a command's form, up to the end of a word. `…` is any further words.

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`^(?:${patterns.join("|").replaceAll("…", "(?: \\S+)*?")})(?= |$)`, "i");
}

const RUN_SCRIPT = "(npm|pnpm|yarn|bun|composer|deno|turbo|nx|lerna)( run| run-script| task)?( -\\S+)*";
const RUN_TARGET = "(g?make|just|task|rake)";
const DJANGO = "(manage\\.py|django-admin|django)";
const JVM_BUILD = "(gradlew?|mvnw?|sbt)";

const MIGRATIONS = [
  "prisma (migrate (dev|deploy|reset)|db (push|pull))",
  "drizzle-kit (push|migrate|drop)\\S*",
  "(knex|sequelize(-cli)?|typeorm\\S*|mikro-orm)… (db:)?(migrat(e|ion)(:(latest|up|down|rollback|run|revert|undo\\S*|fresh))?|schema:(sync|drop))",
  "(rails|rake) db:(migrate(?!:status)|rollback|reset|drop|setup|prepare|schema:load)\\S*",
  `${DJANGO} (migrate|flush)`,
  "(alembic|flask db) (upgrade|downgrade)",
  "artisan (migrate(?!:status)\\S*|db:wipe)",
  "(symfony )?console doctrine:(migrations:migrate|schema:(update|drop))",
  "mix ecto\\.(migrate|rollback|reset|drop)",
  "dotnet[ -]ef database (update|drop)",
  "update-database",
  "(flyway|liquibase)… (migrate|clean|undo|update|rollback|drop-?all)",
  `${JVM_BUILD}… (flyway:?(migrate|clean)|liquibase:update)`,
  "(diesel migration|sqlx migrate) (run|revert|redo)",
  "(goose|dbmate|migrate)… (up|down|redo|reset|rollback|drop)",
  "(atlas (migrate|schema) apply|supabase db (push|reset))",
  `(${RUN_SCRIPT}|${RUN_TARGET}) (\\w+[:-])?(migrate(?!:status)\\S*|db[:-](push|reset|drop)|codemod\\S*)`,
];

const REMOVALS = [
  "rm… (-(?=[dfiv]*r)[dfivr]+|--recursive)",
  "(remove-item|ri|rm|del|erase|rd|rmdir)… -r(e(c(u(r(se?)?)?)?)?)?(:\\S+)?",
  "(rd|rmdir|del|erase)… (/\\w)*/s(/\\w)*",
  "rimraf",
  "find… (-delete|-exec(dir)? rm)",
  "xargs… rm",
  "rsync… --delete\\S*",
];

const GIT_DISCARDS = [
  "git reset… --(hard|merge)",
  "git clean(?!… -(?=[a-z]*n)[a-z]+(?= |$))",
  "git checkout… (--|\\.|\\./\\S*|-f|--force|--ours|--theirs)",
  "git switch… (-f|--force|--discard-changes)",
  "git restore(?!… --staged(?= |$))",
  "git restore… (--worktree|-W)",
  "git stash(?! (list|show|create)(?= |$))",
  "git rm(?!… --cached)… -[a-z]{0,3}r[a-z]{0,3}",
];

const REWRITES = [
  "jscodeshift|[\\w-]*codemod|putout|comby… -(i|in-place)",
  "g?sed… (-[nersuz]*i\\S*|--in-place\\S*)",
  "perl… -[0-9pnlaw]*i\\S*",
  "g?awk -i inplace",
  "(ast-grep|sg)… (-U|--update-all)",
  "(eslint|stylelint|ruff|biome|prettier)… --(fix|write)",
  "rubocop… (-a|--autocorrect\\S*)",
  "(2to3… -w|pyupgrade|rector|cargo fix|go fix|gofmt… -w|ng update|nx migrate)",
];

export const RISKY = anyOf(...MIGRATIONS, ...REMOVALS, ...GIT_DISCARDS, ...REWRITES);

export const GIT_WRITES = anyOf(
  "git (checkout|switch|restore|reset|stash|merge|pull|rebase|cherry-pick|revert|am)",
);

export const TEST = anyOf(
  `${RUN_SCRIPT} (t|tests?([:_-]\\S+)?|e2e)`,
  `${RUN_TARGET}… (tests?([:_-]\\S+)?|check|spec)`,
  "jest|vitest|mocha|ava|jasmine|tap|bats|karma start|cypress run",
  "(playwright|ng|react-scripts|hardhat|forge) test",
  "(node|tsx)( -\\S+| tsx)* --test",
  "pytest|py\\.test|unittest|nose2|tox|nox|hatch test",
  `${DJANGO} test`,
  "rspec|cucumber|phpunit|pest|ctest|gotestsum|invoke-pester",
  "(go|dotnet( watch)?|swift|mix|dart|flutter|rails|artisan|bazel(isk)?|meson|stack|cabal|lein|zig build) test(:\\S+)?",
  "cargo (test|t|nextest run)",
  `${JVM_BUILD}(?!… -DskipTests)… (?<!-x )((\\S*:)?test(\\w*test)?|check|verify)`,
  "xcodebuild… test",
);

export const BUILD = anyOf(
  `${RUN_SCRIPT} (build|compile|type-?check)([:_-]\\S+)?`,
  "g?make(?=( (-\\S+|\\d+|\\w+=\\S*))*$)",
  `${RUN_TARGET}… (all|build([:_-]\\S+)?)`,
  "tsc|vue-tsc|webpack(?! serve)|rollup|esbuild|tsup|ninja|msbuild|xcodebuild",
  "(vite|next|nuxt|astro|ng|parcel|react-scripts|go|dotnet|swift|flutter|bazel(isk)?|stack|cabal|zig|docker|uv|poetry|hatch) build",
  "cargo (build|b|check)",
  "cmake --build",
  "(mix|meson) compile",
  `${JVM_BUILD}… ((\\S*:)?(build|assemble\\w*)|compile|package|install)`,
);

/** These only tell, and neither change nor check anything. */
export const ONLY_TELLS =
  / (--(help|version|dry-run|dry|collect-only|list|list-?tests|init|no-run)|-whatif)(?= |$)/i;

export const WATCHES = anyOf(
  "\\S+… (--watch(-?all)?(=true)?(?! false)|--continuous|--looponfail|[\\w:-]+:watch)",
  "(tsc|mocha|webpack|rollup|ava)… -w",
  "dotnet watch",
  "vitest(?!… (run|--run|--no-watch|--watch=false)(?= |$))",
);
