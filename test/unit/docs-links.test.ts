import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../helpers/processes.ts";

const read = (file) => readFileSync(join(ROOT, file), "utf8");
const filesIn = (folder, pattern) =>
  readdirSync(join(ROOT, folder), { recursive: true }).flatMap((name) =>
    pattern.test(name) ? join(folder, name) : [],
  );
const withoutCode = (page) => read(page).replace(/^ *```.*?^ *```/gms, "");

const MANUAL = filesIn("docs", /\.md$/);
const PAGES = ["README.md", "CHANGELOG.md", ...MANUAL];

/** As GitHub and GitLab make them from the headings. */
const anchorsOf = (page) =>
  [...withoutCode(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function isBroken(target) {
  const [file, anchor] = target.split("#");
  return !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
}

/** The links within the repository, as paths from its root. */
const linksOf = (page) =>
  [...withoutCode(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) =>
    link.startsWith("#") ? page + link : join(dirname(page), link),
  );

test.each(PAGES)("every link of %s leads to a file and a heading", (page) => {
  expect(linksOf(page).filter(isBroken)).toEqual([]);
});

test.each(PAGES)("every source file that %s names exists", (page) => {
  const named = read(page).match(/(?<=`)(hooks|lib|test|\.ci)\/[\w./-]+(?=`)/g) ?? [];
  expect(named.filter(isBroken)).toEqual([]);
});

test("the README leads to every page of the manual", () => {
  const linked = linksOf("README.md").map((link) => link.split("#")[0]);
  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual([]);
});

test("every page that a message, a comment or a manifest names exists", () => {
  const files = ["hooks", "lib", "metacontroller", "test"].flatMap((folder) => filesIn(folder, /\.(ts|yaml|txt)$/));
  const named = files.flatMap((file) => read(file).match(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g) ?? []);
  expect(named).not.toEqual([]);
  expect(named.filter(isBroken)).toEqual([]);
});
