// Usage: server.js ACTION ROUTE ORDER_ID MINOR_RELEASE. Every action has a bug.
const { EventEmitter } = require("node:events");
const pages = require("./pages");

const [action, route, orderId, release] = process.argv.slice(2);

function withSession(page) {
  return page(orderId);
}

function withExperiments(page) {
  return withSession(page);
}

function onRequest() {
  (release >= 6 ? withExperiments : withSession)(pages[action]);
}

async function warmCache() {
  await null;
  pages[action](orderId);
}

function prerender(names) {
  for (const name of names) pages[name](orderId);
}

const routes = {
  web: () => new EventEmitter().on("request", onRequest).emit("request"),
  queue: warmCache,
  batch: () => prerender([action]),
};
setImmediate(async () => {
  try {
    await routes[route]();
  } catch (error) {
    console.error(error.stack);
  }
});
