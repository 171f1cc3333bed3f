// Drives the dashboard of the server that dashboard_test.go has set up.
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");
const env = process.env;

async function signIn(page, token) {
  await page.getByLabel("Admin token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
}

async function checkContent(page) {
  await page.locator(".run figure.near", { hasText: "of 256 MiB" }).waitFor();
  const points = await page.locator(".run figure.near polyline").getAttribute("points");
  assert(Number(points.split(",").at(-1)) < 12, `the memory plot is not near its limit: ${points}`);
  assert.equal(await page.locator(".run").count(), 4);
  assert.match(await page.locator("#summary").innerText(), /3 running · 1 queued/);
  assert.match(await page.locator("#users tr", { hasText: "ada" }).innerText(), /3 MiB of 4 MiB/);
  assert.match(await page.locator("#alerts").innerText(), /eve[^]*10 denials/);
  assert.match(await page.locator("#recent").innerText(), /process-spawn line 2/);

  const printed = page.locator("#recent details", { hasText: "print('</pre>" });
  await printed.locator("summary").click();
  assert.equal(await printed.locator("[data-field=stdout]").textContent(), `${env.MARKUP} \\u{202e}\n`);
  assert((await page.locator("#runs").innerText()).includes(env.MARKUP));
  assert.equal(await page.locator("main img, main script").count(), 0);
  assert.equal(await page.title(), "gate");
  await page.waitForResponse(/status$/);
  await page.waitForResponse(/status$/);
  assert(await printed.evaluate((row) => row.open), "a refresh closed the open row");
}

async function takePictures(page) {
  for (const [name, width, colorScheme] of [["narrow", 420, "light"], ["dark", 1100, "dark"], ["light", 1440, "light"]]) {
    await page.setViewportSize({ width, height: 1300 });
    await page.emulateMedia({ colorScheme });
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} scrolls sideways`);
    await page.evaluate(() => scrollTo(0, 0));
    await page.screenshot({ path: `${env.PICTURES}/${name}.png`, caret: "initial" });
  }
}

async function pressKillButtons(page) {
  const run = (user) => page.locator(".run", { has: page.getByText(user, { exact: true }) });
  const bob = page.locator("#users tr", { hasText: "bob" });
  await run("ada").getByRole("button", { name: "Kill run" }).click();
  await run("ada").waitFor({ state: "detached" });
  await bob.getByRole("button", { name: "Kill user" }).click();
  await bob.getByText("suspended").waitFor();
  await page.getByRole("button", { name: "Kill everything" }).click();
  await page.locator("#mode", { hasText: "paused" }).waitFor();
  await run("eve").waitFor({ state: "detached" });
  await page.getByRole("button", { name: "Resume admission" }).click();
  await bob.getByRole("button", { name: "Resume" }).click();
  await page.locator("#mode", { hasText: "admitting" }).waitFor();
  await bob.getByText("suspended").waitFor({ state: "hidden" });
}

async function main() {
  // The browser may resolve no name, so it can reach only the server under test.
  const browser = await chromium.launch({
    executablePath: env.CHROMIUM,
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(90000);
    const problems = [];
    page.on("dialog", (dialog) => dialog.accept());
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && !/403/.test(message.text()) && problems.push(message.text()));
    page.on("request", (request) => request.url().startsWith(`${env.URL}/`) || problems.push(request.url()));

    await page.goto(env.URL);
    await signIn(page, env.USER_TOKEN);
    await page.locator("#problem", { hasText: "cannot use this route" }).waitFor();
    assert(await page.locator("#board").isHidden());
    await signIn(page, env.ADMIN_TOKEN);
    await checkContent(page);
    await takePictures(page);
    await pressKillButtons(page);
    assert.deepEqual(problems, []);
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
