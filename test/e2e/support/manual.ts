import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../helpers/processes.ts";

/** The code blocks in `language` of a page, by the heading that they are under. */
export function blocksByHeading(page, language) {
  const [, ...sections] = readFileSync(join(ROOT, page), "utf8").split(/^##+ /m);
  const fence = new RegExp(`^ *\`\`\`${language}\\n(.*?)^ *\`\`\``, "gms");
  const blocksIn = (section) => [...section.matchAll(fence)].map(([, text]) => text);
  return Object.fromEntries(
    sections.map((section) => [section.split("\n")[0], blocksIn(section)]).filter(([, blocks]) => blocks.length > 0),
  );
}

/** Replaces each key of `changes` with its value. It throws where the manual no longer has that text. */
export function adapted(text, changes) {
  return Object.entries(changes).reduce((result, [written, wanted]) => {
    if (!result.includes(written)) throw new Error(`"${written}" is not in:\n${text}`);
    return result.replaceAll(written, () => wanted);
  }, text);
}
