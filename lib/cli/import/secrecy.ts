const GITLAB_TOKEN = /\bgl[a-z]{2,5}-[\w.-]{16,}/;
const SECRET_VARIABLE = /^\w*(TOKEN|SECRET|PASSWORD|_KEY|_KEY_ID|AUTH_CONFIG)=[^$]/i;
const URL_WITH_PASSWORD = /:\/\/[^\s/@:]+:[^\s/@$][^\s/@]*@/;

/** For free text, or a variable as `KEY=value`. */
export function looksSecret(text: string): boolean {
  return [GITLAB_TOKEN, SECRET_VARIABLE, URL_WITH_PASSWORD].some((pattern) => pattern.test(text));
}

/** A token typed where a key belongs would otherwise be printed as part of a path. */
export function withoutTokens(text: string): string {
  return text.replace(new RegExp(GITLAB_TOKEN, "g"), "[MASKED]");
}
