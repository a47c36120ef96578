import { isTable, type Table } from "../../core/json.ts";
import { GROUP, type Kind, VERSION } from "../spec.ts";
import { kindSchema, rewrite } from "./json-schema.ts";

const READY = '.status.conditions[?(@.type=="Ready")]';
const ID_COLUMNS: Record<Kind, Table> = {
  Runner: { name: "Runner ID", type: "integer", jsonPath: ".status.runner_id" },
  MultiRunner: { name: "Runner IDs", type: "string", jsonPath: ".status.runner_ids" },
};

export function buildCrd(kind: Kind): Table {
  const singular = kind.toLowerCase();
  const { properties, ...root } = rewrite(kindSchema(kind), structural);
  const envelope = { apiVersion: { type: "string" }, kind: { type: "string" }, metadata: { type: "object" } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${singular}s.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, listKind: `${kind}List`, singular, plural: `${singular}s` },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: {
            status: {},
            scale: {
              specReplicasPath: ".spec.runner_replicas",
              statusReplicasPath: ".status.replicas",
              labelSelectorPath: ".status.selector",
            },
          },
          additionalPrinterColumns: [
            { name: "Ready", type: "string", jsonPath: `${READY}.status` },
            { name: "Reason", type: "string", jsonPath: `${READY}.reason` },
            ID_COLUMNS[kind],
            { name: "Message", type: "string", jsonPath: `${READY}.message`, priority: 1 },
            { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
          ],
          schema: { openAPIV3Schema: { ...root, properties: { ...envelope, ...(isTable(properties) && properties) } } },
        },
      ],
    },
  };
}

/** The only union in the API is a quantity, which Kubernetes has a marker for. */
function structural({ title: _title, anyOf, ...schema }: Table): Table {
  return anyOf === undefined ? schema : { ...schema, "x-kubernetes-int-or-string": true };
}
