import assert from "node:assert/strict";
import { isNamedLikeSecret } from "../../src/workspace/rules/secret-names";

const SECRETS = `
  .env .ENV api/.env .env.local .env.production .env-prod .env~ .env.bak .env.example.local prod.env .envrc .dev.vars
  server.key example.com.key tls/private.PEM server.key.old store.p12 release.jks id_rsa id_ed25519_work
  credentials credentials.json gcp-credentials.json secrets.yaml secrets.prod.yml passwords.txt client_secret_12.json
  serviceAccountKey.json .npmrc .netrc _netrc .pgpass .git-credentials terraform.tfstate terraform.tfstate.backup
  prod.tfvars kubeconfig .ssh/config home/.aws/config .docker/config.json aws_credentials token.json auth.json
  gmail_token.json deploy_key github-deploy-key env.local env.production #.env# .#.env .env.swp .server.key.swp
  .credentials.json.swo #id_rsa# .npmrc.~2~ server.key.1 private.asc secret-key.asc private_key.gpg
  firebase-adminsdk-x.json shop-firebase-adminsdk-x.json`;

const OTHERS = `
  .env.example .env.sample .env.template .env.dist .env.local.example example.env .env.example.bak secrets.example.yaml
  terraform.tfvars.example id_rsa.pub credentials.ts secrets.py secrets.md secretary.json password.html env.ts env.d.ts
  environment.yml .environment keys.json monkey src/secrets/index.ts .env/bin/activate server.crt package.json
  tokens.json tokenizer.json auth.ts deploy_key.pub deploy_key.sh env.py env.test.ts public.asc release.tar.gz.asc
  #notes.md# .index.ts.swp #.env.example#`;

describe("names that mark a secret", () => {
  const each = (names: string) => names.trim().split(/\s+/);

  it("are those of environment files, keys and logins, and of their spare copies", () => {
    assert.deepEqual(
      [...each(SECRETS), "server.key copy 2"].filter((path) => !isNamedLikeSecret(path)),
      [],
    );
  });

  it("are not those of examples, public keys or source code", () => {
    assert.deepEqual(each(OTHERS).filter(isNamedLikeSecret), []);
  });
});
