// Certificates for one run, made with the openssl command.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** The server's names 127.0.0.1 and nothing else. `otherCa` has signed nothing. */
export function makeCertificates(folder: string, clientName: string) {
  const config = join(folder, "openssl.cnf");
  writeFileSync(config, "[req]\ndistinguished_name = names\n[names]\n");
  const make = (name: string, extension: string, signer?: { cert: string; key: string }) => {
    const [cert, key] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
    const request = [
      "req",
      "-x509",
      "-config",
      config,
      "-days",
      "2",
      "-subj",
      `/CN=${name}`,
      "-addext",
      extension,
    ];
    const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
    const signing = signer ? ["-CA", signer.cert, "-CAkey", signer.key] : [];
    execFileSync("openssl", [...request, ...newKey, ...signing, "-out", cert], { stdio: "pipe" });
    return { cert, key };
  };
  const authority = make("authority", "basicConstraints=critical,CA:TRUE");
  return {
    ca: authority.cert,
    otherCa: make("stranger", "basicConstraints=critical,CA:TRUE").cert,
    server: { ca: authority.cert, ...make("server", "subjectAltName=IP:127.0.0.1", authority) },
    client: make(clientName, "extendedKeyUsage=clientAuth", authority),
  };
}

export type Certificates = ReturnType<typeof makeCertificates>;
