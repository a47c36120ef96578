// The global setup has run the README's `helm install`.
import { expect } from "vitest";
import { API_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { adapted, blocksByHeading } from "./support/manual.ts";
import { WEB_SERVICE } from "./support/pipeline.ts";
import { test } from "./support/stage.ts";

const [FIRST_RUNNER] = blocksByHeading("README.md", "sh")["Run a first job"];

test("the README's Runner runs a job that clones, uses a service and uploads an artifact", async ({ stage }) => {
  const { gitlab, pipeline } = stage;
  await stage.shell(adapted(FIRST_RUNNER, { "glpat-…": API_TOKEN, "https://gitlab.example.com": gitlab.url }));
  expect(await stage.shell("kubectl get runners")).toMatch(/^build +True +Reconciled +1 /m);

  const build = await pipeline.pass({
    tags: ["kubernetes"],
    services: [WEB_SERVICE],
    script: ["until wget -q -O answer.txt http://web:8080/; do sleep 1; done"],
    artifacts: [{ name: "answer", paths: ["answer.txt"], artifact_type: "archive", artifact_format: "zip" }],
  });
  await pipeline.pass({ needs: [build], script: ["grep served answer.txt"] });
});
