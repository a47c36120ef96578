import { z } from "zod";

/** A GitLab base URL in the one spelling that the record, the allow list and config.toml use. */
export const gitLabUrl = z.string().transform((text, context) => {
  const fault = urlFault(text.trim());
  if (fault !== undefined) {
    context.addIssue({ code: "custom", message: fault });
    return z.NEVER;
  }
  const { origin, pathname } = new URL(text);
  // gitlab-runner drops a final /ci too, so both must mean the same instance.
  return origin + pathname.replace(/(\/+ci)?\/*$/, "");
});

function urlFault(text: string): string | undefined {
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(text) || !URL.canParse(text)) {
    return "must be an http or https URL such as https://gitlab.example.com";
  }
  if (text.includes("$")) return "must not contain $, which gitlab-runner would expand";
  if (/[?#]/.test(text)) return "must not have a query or a fragment";
  const { username, password } = new URL(text);
  return username || password ? "must not contain credentials" : undefined;
}
