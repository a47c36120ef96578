import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generate } from "selfsigned";
import { onTestFinished } from "vitest";

/** A directory with these files, for the length of the current test. */
export function scratchDirectory(files) {
  const directory = mkdtempSync(join(tmpdir(), "gitlab-runner-hooks-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content);
  return directory;
}

export function scratchFile(name, content) {
  return join(scratchDirectory({ [name]: content }), name);
}

/** A self-signed certificate for 127.0.0.1 and `hosts`, in the PEM spelling that the service gives back. */
export async function makeCertificate(commonName = "test", hosts = []) {
  const extensions = [
    { name: "basicConstraints", cA: true },
    { name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }, ...hosts.map((value) => ({ type: 2, value }))] },
  ];
  const pems = await generate([{ name: "commonName", value: commonName }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions,
  });
  return { cert: `${pems.cert.trim()}\n`, key: pems.private };
}
