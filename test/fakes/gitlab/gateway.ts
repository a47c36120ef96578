// What answers in GitLab's place. Each is a value for the stand-in's `fault`.

const json = (status, body) => ({
  status,
  headers: { "content-type": "application/json" },
  text: JSON.stringify(body),
});

export const GATEWAY = {
  "a sign-in page": { status: 200, headers: { "content-type": "text/html" }, text: "<html>Sign in</html>" },
  "a redirect to sign in": { status: 302, headers: { location: "/sign-in" }, text: "" },
  "an empty 200": json(200, {}),
  "a gateway's 400": json(400, { message: "Bad Request" }),
  "a gateway's 401": json(401, { error: "unauthorized" }),
  "a gateway's 403": json(403, { message: "Forbidden" }),
  "a gateway's 404": json(404, { message: "no Route matched with those values" }),
};

/** Values for the stand-in's `maintenance`, with which it answers every write. */
export const MAINTENANCE = {
  "maintenance mode": json(503, { message: "GitLab Maintenance: system is in maintenance mode" }),
  "a read-only instance": json(403, { message: "You cannot perform write operations on a read-only instance" }),
};

/** What one access token's calls meet while everybody else's work. */
export const TOKEN_FAULTS = {
  429: { status: 429, headers: { "retry-after": "60" } },
  500: { status: 500 },
  "a cut connection": { drop: true },
};
