// Signing in and out, the keyboard, TLS and a proxy.
const { assert, test, env, Site, denied, tokenOf, visit, signIn, open, button, sees, refreshed, press, inView, look } = require("./harness");

test("the keyboard alone reaches a verdict and kills a run, and its focus is never covered", async (t) => {
  const users = Array.from({ length: 40 }, (_, i) => `user-${i}`), site = await new Site(t, users).start();
  for (const user of users) await site.check(user, denied);
  const { id, answer } = await site.begin("user-7");
  const page = await visit(t, site.url, { viewport: { width: 1280, height: 500 } }), focused = page.locator(":focus");

  async function reach(selector, key = "Tab") {
    for (let presses = 0; presses < 99; presses++) {
      if (await page.evaluate((selector) => document.activeElement.matches(selector), selector)) return presses;
      await page.keyboard.press(key);
      assert(await inView(focused), `the focus is covered at ${await focused.innerText()}`);
    }
    assert.fail(`${selector} cannot be reached`);
  }

  await page.keyboard.type(`${tokenOf("ops")}\n`);
  await page.locator("header a:focus").waitFor();
  let presses = await reach(".jumps button:last-child");
  await page.keyboard.press("Enter");
  presses += await reach(".outcome");
  assert(presses <= 8, `${presses} tabs to the first verdict`);
  await reach("#recent .pager a");
  await reach(".run .action", "Shift+Tab");
  await refreshed(page);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Space");
  await reach("#proceed");
  await page.keyboard.press("Enter");
  assert.equal((await answer).run.status, "cancelled");
  await sees(page, ".notice.done", id);
  await reach("#notices button");
  await reach("input[type=search]", "Shift+Tab");
  await page.keyboard.type("user-33");
  await reach(".users a");
  await page.keyboard.press("Enter");
  await sees(page, "h2:focus", "user-33");
  await page.locator(".outcome").waitFor();
  await reach(".outcome");
  await page.keyboard.press("Enter");
  await sees(page, ".finding", "process-spawn");
});

test("signing in takes a pasted token and words its errors; signing out leaves nothing", async (t) => {
  const site = await new Site(t, ["ada"]).start(), page = await visit(t, site.url);
  for (const [token, problem] of [["gate_é", "That is not a token"], ["gate_WRONG", "does not know that token"], [tokenOf("ada"), "not an admin's"]]) {
    await signIn(page, token);
    await sees(page, "#sign-in-problem", problem);
  }
  await look(page, "sign-in");
  await signIn(page, ` “${tokenOf("ops")}”\u200b`);
  await sees(page, "#recent", "No code has been judged yet");
  await look(page, "empty");
  await site.begin("ada", "import time\ntime.sleep(200) # confidential");
  await press(page, /^Kill run/, "Kill run");
  await sees(page, "#recent", "confidential");
  await button(page, "Sign out").click();
  assert(!/confidential|\bada\b/.test(await page.content()));
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);

  await signIn(page);
  await sees(page, "#recent", "confidential");
  site.command("token", "revoke", "ops");
  await sees(page, "#sign-in-problem", "revoked");
  assert(!/confidential/.test(await page.content()));
});

test("the page works behind nginx with TLS under a prefix, and words its 502", async (t) => {
  const site = await new Site(t, ["ada"]).start(), url = await site.behindProxy();
  const { id, answer } = await site.begin("ada");
  const page = await open(t, url);
  await press(page, /^Kill run/, "Kill run");
  assert.equal((await answer).run.status, "cancelled");
  await sees(await open(t, `${url.slice(0, -1)}#/runs/${id}`), ".listing", "time.sleep(200)");

  await site.stop("SIGKILL");
  await sees(page, "#connection", "a proxy answered in place of gate (HTTP 502)");
  await press(page, "Suspend ada", "Suspend");
  await sees(page, "#notices .failed", /Suspend ada is not confirmed: .* 502/);
  await look(page, "bad-gateway", false);
  await site.start();
  await sees(page, "#state", "admitting");
});

test("the page works over gate's own TLS", async (t) => {
  const site = await new Site(t, []).start("--tls-cert", env.CERTIFICATE, "--tls-key", env.CERTIFICATE);
  assert.match(site.url, /^https:/);
  await sees(await open(t, site.url), ".users", "ops");
});
