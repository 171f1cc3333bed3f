// 1,000 users and 100,000 past runs, which dashboard_test.go has stored.
const { assert, test, env, Site, open, button, sees, textsOf, filter, loadsList, look } = require("./harness");

test("the heaviest of 1,000 users comes first, and any of 100,000 runs is found", async (t) => {
  const site = await new Site(t, Array.from({ length: 1000 }, (_, i) => `user-${i}`), env.PREPARED).start();
  const page = await open(t, site.url);
  assert.equal((await textsOf(page, ".users tbody a"))[0], "user-777");
  await look(page, "crowd");
  await button(page, "Next users").click();
  await sees(page, "#users .pager", "11 to 20 of 1,001 users");
  await page.locator("select[name=period]").selectOption("24h");
  await sees(page, ".load", "in 24 min");
  assert(await page.locator("main *").count() < 2500, "the page grows with the crowd");

  await page.getByLabel("Search").fill("user-999");
  await loadsList(page, () => page.locator(".users tbody a").click());
  const ids = () => page.locator("#past .outcome").evaluateAll((rows) => rows.map((row) => Number(row.dataset.key.slice(1))));
  const seen = await ids();
  await loadsList(page, () => page.getByRole("link", { name: "Older" }).click());
  assert.deepEqual([...seen, ...await ids()], Array.from({ length: 100 }, (_, i) => 99999 - 1000 * i));
  assert.equal(await page.getByRole("link", { name: "Older" }).count(), 0);

  for (const needle of [{ user: "", rule: "needle" }, { rule: "", status: "limit" }, { status: "", verdict: "warn" }]) {
    await filter(page, needle);
    assert.deepEqual(await ids(), [0]);
  }
  await page.locator("#past .outcome").click();
  await sees(page, ".rows li", /api.example.org:443\s*2 connections, 900 B sent, 4 KiB received/);
  await sees(page, ".rows li", /elsewhere.example:443\s*3 refused/);
  await look(page, "run-hosts");
});
