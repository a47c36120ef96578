// What a sync would cost if it did nothing but parse its request and send as much back.
import express from "express";

const server = express()
  .disable("etag")
  .post("/sync", express.json({ limit: "16mb" }), (request, response) => response.json(request.body))
  .listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
server.keepAliveTimeout = 120_000;
