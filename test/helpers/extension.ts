import { fromSecret, managedAuth } from "./manifests.ts";

export const managed = (options = {}) => ({ authentication: managedAuth(options, fromSecret("access")) });
export const kindsIn = ({ store }) => store.list().map(({ kind }) => kind);
export const writesTo = ({ gitlab }) =>
  gitlab.calls.filter(({ operation }) => /create|reset|update|delete/.test(operation));
export const goDown = ({ gitlab }) => Object.assign(gitlab, { fault: () => ({ status: 503 }) });
export const comeBack = ({ gitlab }) => Object.assign(gitlab, { fault: () => undefined });
