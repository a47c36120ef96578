import { z } from "zod";

export function optional<Schema extends z.ZodType>(schema: Schema, description: string): z.ZodOptional<Schema> {
  return schema.optional().describe(description);
}

function described<Schema extends z.ZodType>(schema: Schema): (description: string) => z.ZodOptional<Schema> {
  return (description) => optional(schema, description);
}

export const text = described(z.string());
export const flag = described(z.boolean());
export const integer = described(z.int());
export const count = described(z.int().min(0));
export const textList = described(z.array(z.string()));
export const textMap = described(z.record(z.string(), z.string()));

export function requiredText(description: string): z.ZodString {
  return z.string().min(1).describe(description);
}

export function listOf<Item extends z.ZodType>(item: Item, description: string): z.ZodOptional<z.ZodArray<Item>> {
  return optional(z.array(item), description);
}

/** A constraint in two forms: CEL for the API server, and code for input that bypassed it, as in `render`. */
export interface Rule<Value> {
  cel: string;
  message: string;
  holds: (value: Value) => boolean;
}

export function withRules<Schema extends z.ZodType>(schema: Schema, rules: Rule<z.output<Schema>>[]): Schema {
  return rules
    .reduce((refined, { holds, message }) => refined.refine(holds, { message }), schema)
    .meta({ ...schema.meta(), "x-kubernetes-validations": rules.map(({ cel, message }) => ({ rule: cel, message })) });
}

/** For a seccomp or AppArmor profile, whose field gitlab-runner and Kubernetes spell differently. */
export function localhostNeeds(field: string): Rule<Record<string, unknown>> {
  return {
    cel: `self.type != 'Localhost' || (has(self.${field}) && self.${field} != '')`,
    message: `type Localhost needs ${field}`,
    holds: (value) => value.type !== "Localhost" || Boolean(value[field]),
  };
}

/** A schema with a title gets a section of its own in the API reference. */
export function titled<Shape extends z.ZodRawShape>(title: string, shape: Shape): z.ZodObject<Shape> {
  return z.object(shape).meta({ title });
}
