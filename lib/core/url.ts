import { z } from "zod";

const LONGEST_URL = 2048;

/** A GitLab base URL in the one spelling that the record, the allow list and config.toml use. It parses to itself. */
export const gitLabUrl = z
  .string()
  .trim()
  .max(LONGEST_URL, `must be at most ${LONGEST_URL} characters`)
  .transform((text, context) => {
    const fault = urlFault(text);
    if (fault === undefined) return normalized(text);
    context.addIssue({ code: "custom", message: fault });
    return z.NEVER;
  });

/** gitlab-runner drops a final /ci too, so both must mean the same instance. */
function normalized(text: string): string {
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/+/g, "/").replace(/(\/ci)?\/?$/, "");
}

function urlFault(text: string): string | undefined {
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(text) || !URL.canParse(text)) {
    return "must be an http or https URL such as https://gitlab.example.com";
  }
  if (/[?#]/.test(text)) return "must not have a query or a fragment";
  const { username, password } = new URL(text);
  if (username || password) return "must not contain credentials";
  const url = normalized(text);
  if (url.includes("$")) return "must not contain $, which gitlab-runner would expand";
  if (url.length > LONGEST_URL) return `must be at most ${LONGEST_URL} characters`;
  return new URL(url).pathname.endsWith("/ci")
    ? "must not be served under /ci, which gitlab-runner cuts off"
    : undefined;
}
