import { API_TOKEN, CREATE_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { startGitLab } from "../fakes/gitlab/server.ts";

const gitlab = await startGitLab({ port: Number(process.env.GITLAB_PORT ?? 8929) });
console.log(`stand-in GitLab on ${gitlab.url}, with groups and projects 1 to 99`);
console.log(`access tokens: ${API_TOKEN} (api), ${CREATE_TOKEN} (create_runner)`);
process.once("SIGINT", gitlab.close).once("SIGTERM", gitlab.close);

// In this process, so that one Ctrl-C ends both. Further arguments go to `serve`.
process.argv.splice(2, 0, "serve", "--log-format=text");
await import("../../hooks/main.ts");
