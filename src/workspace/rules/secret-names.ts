// File names that, by convention, hold passwords, tokens or private keys. docs/sharing.md lists them for users.
import { baseName } from "../../model/paths";

const DATA = "(json|ya?ml|toml|ini|xml|csv|txt|conf|cfg|properties)";

const SECRET_NAMES = [
  // Environment files.
  /^\.env([._-].*)?$|\.env$|^\.(envrc|flaskenv)$|^\.dev\.vars(\..*)?$/,
  // Private keys and key stores.
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)$|^id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]*)?$/,
  // Named for what they hold. Source code, such as `credentials.ts`, is not among them.
  new RegExp(`^\\.?(credentials|secrets?)$|(^|[._-])(credentials|secrets?|passwords?)(\\.\\w+)?\\.${DATA}$`),
  /\.secrets?$|^(client_secret|service[_-]?account).*\.json$|-firebase-adminsdk-.*\.json$/,
  // Where tools keep a login.
  /^[._]netrc$|^\.(npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|s3cfg|dockercfg|vault-token)$/,
  /(^|\.)kubeconfig$|\.(tfstate|tfvars)(\.json)?$/,
];

const SECRET_PLACES = /(^|\/)(\.(ssh|aws|gnupg|kube|secrets)\/|\.docker\/config\.json$)/;

/** What editors and people add to the name of a spare copy. */
const COPY_SUFFIX = /(~|\.(bak|backup|old|orig|save|sw[op]|tmp)| copy( \d+)?)+$/;
const EXAMPLE = new RegExp(`(^|[._-])(example|sample|template|tmpl|dist)(\\.(env|tfvars|${DATA}))?$`);

export function isNamedLikeExample(file: string): boolean {
  return EXAMPLE.test(baseName(file.toLowerCase()));
}

export function isNamedLikeSecret(file: string): boolean {
  const path = file.toLowerCase();
  const name = baseName(path).replace(COPY_SUFFIX, "");
  const isSecret = SECRET_PLACES.test(path) || SECRET_NAMES.some((pattern) => pattern.test(name));
  return isSecret && !EXAMPLE.test(name);
}
