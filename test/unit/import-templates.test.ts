import { expect, test } from "vitest";
import { renderTemplate } from "../../lib/cli/import/chart/template.ts";
import { HELM_CASES, HELM_VALUES } from "../fixtures/import/helm-templates.ts";
import { config, imported, kubernetes } from "../helpers/imported.ts";

const lookup = (name) =>
  name
    .split(".")
    .slice(2)
    .reduce((value, key) => value?.[key], HELM_VALUES);

test.each(HELM_CASES)("%s gives %j, as in Helm", (template, text) => {
  expect(renderTemplate(template, lookup).text).toBe(text);
});

test.each([
  "{{ join .Values.absent .Values.zones }}",
  "{{ toJson (list .Values.absent) }}",
  "{{ toJson .Values }}",
  "{{ div 1 0 }}",
  "{{ $a := now }}{{ $a }}",
  "{{ if true }}{{ $a := 1 }}{{ end }}{{ $a }}",
  "{{ $a := 1 }}{{ if now }}{{ $a = 2 }}{{ end }}{{ $a }}",
  `{{ $a := list 1 }}{{ range splitList "" "${"x".repeat(40)}" }}{{ $a = list $a $a }}{{ end }}{{ len $a }}`,
])("%s is not guessed", (template) => {
  expect(renderTemplate(template, lookup).text).toBe("UNRESOLVED-HELM-TEMPLATE");
});

test("a loop that may stop early is skipped whole", () => {
  expect(renderTemplate("a\n{{ range .Values.zones }}{{ . }}{{ break }}{{ end }}", lookup)).toMatchObject({
    text: "a\n",
    skipped: [{ line: 2, cause: "unresolved" }],
  });
});

test("loops within loops end at a limit", () => {
  expect(() => renderTemplate("{{ range $.Values.zones }}".repeat(30), lookup)).toThrow("5000 steps");
});

test("each line of the result knows its line in the template", () => {
  const template = "a\n{{- if false }}\nb\n{{- end }}\n{{- range .Values.zones }}\n{{ . }}\n{{- end }}\nc";
  expect(renderTemplate(template, lookup)).toMatchObject({ text: "a\nb\na\nc\nc", lines: [1, 6, 6, 6, 8] });
});

test("lists and maps of the values reach the spec, and a branch that a loop takes once has no line", () => {
  const { spec, stderr } = imported({
    images: ["a/*", "b/*"],
    pool: { zone: "x", size: "big" },
    ...kubernetes(`allowed_images = [{{ range $i, $one := .Values.images }}{{ if $i }}, {{ end }}{{ quote $one }}{{ end }}]
      [runners.kubernetes.node_selector]
      {{- range $key, $value := .Values.pool }}
      {{ $key | quote }} = {{ $value | quote }}
      {{- end }}`),
  });
  expect(spec.executor_config).toEqual({ allowed_images: ["a/*", "b/*"], node_selector: { size: "big", zone: "x" } });
  expect(stderr).not.toMatch(/runners\.config|images|pool/);
});

test("reading one value through index does not hide the others", () => {
  const { spec, stderr } = imported({
    "my-shell": "sh",
    odd: 1,
    ...config(`shell = "{{ index .Values "my-shell" }}"`),
  });
  expect(spec.shell).toBe("sh");
  expect(stderr).toContain("odd: the chart does not read this value");
});
