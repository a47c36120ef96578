import { z } from "zod";
import { API_VERSION } from "../spec.ts";
import { kindSchema, PUBLISHED_KINDS } from "./json-schema.ts";

const schemaNode = z.object({
  title: z.string().optional(),
  description: z.string().optional(),
  type: z.string().optional(),
  enum: z.array(z.string()).optional(),
  default: z.union([z.string(), z.number()]).optional(),
  minimum: z.number().optional(),
  maxItems: z.number().optional(),
  required: z.array(z.string()).optional(),
  "x-kubernetes-validations": z.array(z.object({ message: z.string() })).optional(),
  get properties() {
    return z.record(z.string(), schemaNode).optional();
  },
  get items() {
    return schemaNode.optional();
  },
  get additionalProperties() {
    return schemaNode.optional();
  },
});
type SchemaNode = z.output<typeof schemaNode>;

const INTRODUCTION = `# API reference

The API version is \`${API_VERSION}\`.

| Kind | Scope | Has |
|---|---|---|
| Runner | namespace | a [RunnerSpec](#runnerspec) and a [RunnerStatus](#runnerstatus) |
| MultiRunner | namespace | a [MultiRunnerSpec](#multirunnerspec) and a [MultiRunnerStatus](#multirunnerstatus) |
| RunnerClass | cluster | a [RunnerClassSpec](#runnerclassspec) and a [RunnerClassStatus](#runnerclassstatus) |

Within \`authentication\` and \`cache\`, a required field may also come from [defaults](classes.md#how-values-merge).

\`npm run generate\` writes this page from the schemas in \`lib/api\`.
`;

export function buildReference(): string {
  const sections = new Map<string, SchemaNode>();
  const collect = (node: SchemaNode): void => {
    if (node.title !== undefined && !sections.has(node.title)) sections.set(node.title, node);
    for (const child of [...Object.values(node.properties ?? {}), node.items]) if (child) collect(child);
  };
  for (const { spec, status } of PUBLISHED_KINDS.map(kindSchema))
    for (const schema of [spec, status]) collect(schemaNode.parse(schema));
  return [INTRODUCTION, ...[...sections].map(([title, node]) => section(title, node))].join("\n");
}

function section(title: string, node: SchemaNode): string {
  const rules = ruleMessages(node).map((message) => `- ${message}\n`);
  const table = ["| Field | Type | Meaning |", "|---|---|---|", ...rows(node, "")].join("\n");
  return `## ${title}\n\n${table}\n${rules.length > 0 ? `\nRules:\n\n${rules.join("")}` : ""}`;
}

/** An object without a title has no section, so its fields follow it in its parent's table. */
function rows(parent: SchemaNode, prefix: string): string[] {
  return Object.entries(parent.properties ?? {}).flatMap(([key, node]) => {
    const inner = node.items ?? node;
    const notes = [
      node.description,
      parent.required?.includes(key) && "Required.",
      node.default !== undefined && `Default: \`${node.default}\`.`,
      node.minimum !== undefined && node.minimum >= 0 && `At least ${node.minimum}.`,
      node.maxItems !== undefined && `At most ${node.maxItems}.`,
      ...(inner.title === undefined ? ruleMessages(inner).map((message) => `Rule: ${message}.`) : []),
    ];
    const row = `| \`${prefix}${key}\` | ${typeName(node)} | ${notes.filter(Boolean).join(" ")} |`;
    return [row, ...(inner.title === undefined ? rows(inner, `${prefix}${key}${node.items ? "[]" : ""}.`) : [])];
  });
}

function ruleMessages(node: SchemaNode): string[] {
  return (node["x-kubernetes-validations"] ?? []).map(({ message }) => message);
}

function typeName(node: SchemaNode): string {
  if (node.title !== undefined) return `[${node.title}](#${node.title.toLowerCase()})`;
  if (node.enum !== undefined) return node.enum.map((value) => `\`${value}\``).join(", ");
  if (node.items !== undefined) return `list of ${typeName(node.items)}`;
  if (node.additionalProperties !== undefined) return `map of ${typeName(node.additionalProperties)}`;
  return node.type ?? "number or text";
}
