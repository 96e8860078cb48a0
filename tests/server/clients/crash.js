// Crashes twice under the real SDK, and prints what Node itself says of it.
const Sentry = require("@sentry/node");

Sentry.init({ dsn: process.argv[2], release: "shop@1.2.0" });
Sentry.setUser({ email: "user-" + "secret" });

class Cart {
  total(prices) {
    return ["tea"].map((item) => prices[item].net);
  }
}

function checkout() {
  try {
    new Cart().total({});
  } catch (error) {
    Sentry.captureException(error);
    return error.stack;
  }
}

async function main() {
  let text;
  for (let round = 0; round < 2; round++) {
    await Sentry.flush(30000);
    text = checkout();
    // The SDK drops an event that equals the one before.
    Sentry.captureMessage(`order ${round + 17} was not found`);
  }
  await Sentry.flush(30000);
  console.log(text);
}

main();
