import { z } from "zod";
import { isTable, type Path } from "../json.ts";
import { nearest } from "../nearest.ts";

export interface UnknownField {
  path: Path;
  message: string;
}

/** The keys of `value` that `schema` would drop without a word, each with the nearest right one. */
export function findUnknownFields(schema: z.core.$ZodType, value: unknown, path: Path): UnknownField[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return findUnknownFields(schema.unwrap(), value, path);
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.flatMap((item, index) => findUnknownFields(schema.element, item, [...path, index]));
  }
  if (!(schema instanceof z.ZodObject) || !isTable(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (Object.hasOwn(schema.shape, key)) return findUnknownFields(schema.shape[key], item, [...path, key]);
    const meant = nearest(key, Object.keys(schema.shape));
    return [{ path: [...path, key], message: meant ? `unknown field; did you mean ${meant}?` : "unknown field" }];
  });
}
