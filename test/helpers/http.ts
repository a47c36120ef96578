import got from "got";
import { checkReply } from "./invariants.ts";

/** Posts to a hook. Text is sent as it is. Every composite reply is held to the shared invariants. */
export async function post(url, request, options = {}) {
  const body = typeof request === "string" ? request : JSON.stringify(request);
  const response = await got.post(url, { body, throwHttpErrors: false, ...options });
  const reply = JSON.parse(response.body);
  if (reply.status) checkReply(JSON.parse(body), reply);
  return { code: response.statusCode, body: reply };
}
