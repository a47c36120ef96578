import { CONFIG_KEY, childMetadata, childName, GUARD_LABEL, RECORD_KEY } from "../api/names.ts";
import type { Parent } from "../api/parent.ts";
import { type RegistrationRecord, writeRecord } from "../api/record.ts";
import type { Child } from "../protocol/objects.ts";

export function buildSecret(parent: Parent, config: string, record: RegistrationRecord): Child {
  const holdsRunners = record.runners.length + record.retiring.length > 0;
  const secret = { namespace: parent.namespace, name: childName(parent) };
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: childMetadata(parent, childName(parent), holdsRunners ? { [GUARD_LABEL]: "true" } : {}),
    type: "Opaque",
    data: {
      [CONFIG_KEY]: Buffer.from(config).toString("base64"),
      [RECORD_KEY]: Buffer.from(writeRecord({ ...record, secret })).toString("base64"),
    },
  };
}
