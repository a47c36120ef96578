/** What web pages and word processors put in place of ASCII. They look alike, so a message has to name them. */
const ODD_CHARACTERS = [
  { pattern: /[\u00a0\u2007\u202f]/, name: "a no-break space", fix: "replace it with a plain space" },
  { pattern: /[\u2000-\u200a\u3000]/, name: "a typographic space", fix: "replace it with a plain space" },
  { pattern: /[\u00ad\u200b-\u200f\u2060\ufeff]/, name: "an invisible character", fix: "remove it" },
  { pattern: /[\u2018-\u201f]/, name: "a curly quote", fix: "replace it with a straight one" },
  { pattern: /[\u2010-\u2015\u2212]/, name: "a typographic dash", fix: "replace it with -" },
];

/** Such as "a no-break space (U+00A0); replace it with a plain space". Undefined if the text has none. */
export function oddCharacterIn(text: string): string | undefined {
  for (const { pattern, name, fix } of ODD_CHARACTERS) {
    const code = pattern.exec(text)?.[0].charCodeAt(0);
    if (code !== undefined) return `${name} (U+${code.toString(16).toUpperCase().padStart(4, "0")}); ${fix}`;
  }
  return undefined;
}
