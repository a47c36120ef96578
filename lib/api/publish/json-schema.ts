import { z } from "zod";
import { isTable, mapValues, type Table } from "../../core/json.ts";
import { API_VERSION, type Kind, SPECS } from "../spec.ts";
import { STATUSES } from "../status.ts";

const KIND_SUMMARIES: Record<Kind, string> = {
  Runner: "One GitLab runner and the manager that starts its jobs as pods.",
  MultiRunner: "Several GitLab runners served by one manager.",
};

/** JSON Schema of a kind's `spec` and `status`, which the CRD, the editor schema and the reference start from. */
export function kindSchema(kind: Kind): Table {
  const object = z.object({
    spec: SPECS[kind].describe("What is wanted."),
    status: STATUSES[kind].optional().describe("What the service last saw."),
  });
  const schema = z.toJSONSchema(object, { target: "openapi-3.0", io: "input" });
  return rewrite({ description: KIND_SUMMARIES[kind], ...schema }, withoutNoise);
}

/** Applies `change` to every schema in a tree, leaves first. */
export function rewrite(schema: Table, change: (schema: Table) => Table): Table {
  const descend = (child: unknown): unknown => (isTable(child) ? rewrite(child, change) : child);
  return change(
    mapValues(schema, (value, key) => {
      if (key === "properties" && isTable(value)) return mapValues(value, descend);
      return key === "items" || key === "additionalProperties" ? descend(value) : value;
    }),
  );
}

function withoutNoise(schema: Table): Table {
  const isNoise = ([key, value]: [string, unknown]): boolean =>
    (typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER) ||
    (key === "pattern" && schema.format === "date-time");
  return Object.fromEntries(Object.entries(schema).filter((pair) => !isNoise(pair)));
}

/** For editors: unlike the CRD it flags unknown keys, as `kubectl apply` does. */
export function editorSchema(kind: Kind): Table {
  const { properties, ...root } = rewrite(kindSchema(kind), (schema) => {
    const standard = Object.entries(schema).filter(([key]) => !key.startsWith("x-kubernetes-"));
    return { ...Object.fromEntries(standard), ...(isTable(schema.properties) && { additionalProperties: false }) };
  });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: kind,
    ...root,
    required: ["apiVersion", "kind", "metadata", "spec"],
    properties: {
      apiVersion: { const: API_VERSION },
      kind: { const: kind },
      metadata: { type: "object" },
      ...(isTable(properties) && properties),
    },
  };
}
