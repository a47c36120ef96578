import { managedAuth } from "./manifests.ts";

export const managed = (options = {}, token = undefined) => ({ authentication: managedAuth(options, token) });
