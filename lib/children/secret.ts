import { CONFIG_KEY, childMetadata, childName, GUARD_LABEL, RECORD_KEY } from "../api/names.ts";
import type { Owner } from "../api/parent.ts";
import { type RegistrationRecord, writeRecord } from "../api/record.ts";
import type { Child } from "../protocol/objects.ts";

export function buildSecret(owner: Owner, config: string, record: RegistrationRecord): Child {
  const holdsRunners = record.runners.length + record.retiring.length > 0;
  const secret = { namespace: owner.namespace, name: childName(owner) };
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: childMetadata(owner, childName(owner), holdsRunners ? { [GUARD_LABEL]: "true" } : {}),
    type: "Opaque",
    data: {
      [CONFIG_KEY]: Buffer.from(config).toString("base64"),
      [RECORD_KEY]: Buffer.from(writeRecord({ ...record, secret })).toString("base64"),
    },
  };
}
