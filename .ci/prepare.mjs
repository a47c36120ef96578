// npm runs this before it packs the project, also in the clone that it makes to install from a git URL.
//
// Under `npm install -g git+URL`, npm means to install the clone's dependencies first, but passes -g on. That installs
// none, and puts a link to the temporary clone in place of the folder that the package is about to be unpacked into.
// Both are put right here. What that folder held is lost, so package.json bundles the dependencies.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";

const npm = (command) => execSync(`npm ${command}`, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
const { _PACOTE_NO_PREPARE_: isClone, npm_config_global, npm_config_location, npm_package_name } = process.env;

if (isClone && (npm_config_global === "true" || npm_config_location === "global")) {
  const destination = join(npm("root --global").trim(), npm_package_name);
  if (existsSync(destination) && realpathSync(destination) === realpathSync(".")) {
    rmSync(destination);
    mkdirSync(destination);
  }
  npm("ci --global=false --location=project --prefix=. --include=dev --ignore-scripts");
}
process.stdout.write(npm("run build"));
