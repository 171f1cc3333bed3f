// Starts servers and a browser for the scenarios beside it. dashboard_test.go sets the variables.
const assert = require("node:assert/strict");
const { spawn, execFileSync } = require("node:child_process");
const crypto = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const { after, test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");
const { chromium } = require("playwright-core");
const env = process.env;

const patience = 60000;
const sleeper = "import time\ntime.sleep(200)";
const denied = "import os\nos.system('true')";
// This would change the page's title, if anything let it become HTML.
const markup = `</pre><img src=x onerror="document.title=1"><script>document.title=1</script>`;
const tokenOf = (user) => `gate_${crypto.hash("md5", user).toUpperCase()}`;
const phone = { width: 360, height: 740 }, desk = { width: 1280, height: 900 };

async function eventually(what, holds) {
  for (const deadline = Date.now() + patience; ; await sleep(50)) {
    const value = await holds();
    if (value) return value;
    assert(Date.now() < deadline, `gave up waiting until ${what}`);
  }
}

async function stop(child, signal) {
  if (child.exitCode !== null || child.signalCode) return;
  child.kill(signal);
  await once(child, "exit");
}

class Site {
  constructor(t, users, state = fs.mkdtempSync(`${env.SCRATCH}/state`)) {
    Object.assign(this, { t, state, listen: "127.0.0.1:0" });
    this.command("token", "add", "ops");
    const tokens = ["ops", ...users].map((name) =>
      ({ name, role: name === "ops" ? "admin" : "user", created: new Date(), sha256: crypto.hash("sha256", tokenOf(name)) }));
    fs.writeFileSync(`${state}/tokens.json`, JSON.stringify({ version: 1, tokens }));
  }

  command(...args) {
    return execFileSync(env.GATE, [...args, "--state", this.state], { encoding: "utf8" });
  }

  // A restart keeps the address.
  async start(...flags) {
    const server = this.server = spawn(env.GATE, [
      "serve", "--state", this.state, "--listen", this.listen, "--run-rate", "1000", "--timeout", "240s", "--queue-timeout", "5m",
      "--memory", "256MiB", "--disk", "32MiB", "--tmp", "32MiB", "--memory-budget", "8GiB", "--min-free-disk", "0", ...flags,
    ], { stdio: ["ignore", "ignore", "pipe"] });
    this.t.after(() => stop(server, "SIGKILL"));
    let log = "";
    server.stderr.on("data", (data) => log += data);
    [, this.url, this.listen] = await eventually("the server listens", () => {
      assert.equal(server.exitCode, null, log);
      return log.match(/listening on (\w+:\/\/(\S+))\n/);
    });
    return this;
  }

  stop(signal = "SIGTERM") {
    return stop(this.server, signal);
  }

  async ask(user, method, path, body) {
    const response = await fetch(this.url + path, { method, body, headers: { Authorization: `Bearer ${tokenOf(user)}` } });
    const text = await response.text();
    return { http: response.status, id: response.headers.get("X-Request-Id"), text, ...JSON.parse(text || "{}") };
  }

  run(user, code, more, path = "/v1/run") {
    return this.ask(user, "POST", path, JSON.stringify({ code, ...more }));
  }

  check(user, code) {
    return this.run(user, code, {}, "/v1/check");
  }

  status() {
    return this.ask("ops", "GET", "/v1/admin/status");
  }

  // Starts a run and waits until the server lists it. Its answer is null if the server dies first.
  async begin(user, code = sleeper, state = "running") {
    const known = (await this.status()).runs.map((run) => run.id), answer = this.run(user, code).catch(() => null);
    const run = await eventually(`${user}'s run is ${state}`, async () =>
      (await this.status()).runs.find((run) => !known.includes(run.id) && run.state === state));
    return { id: run.id, answer };
  }

  async liveUsers() {
    return (await this.status()).runs.map((run) => run.user);
  }

  // Serves the site with nginx, over TLS and under /tools/gate/, and returns the page's address.
  async behindProxy() {
    const folder = fs.mkdtempSync(`${env.SCRATCH}/nginx`), probe = net.createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    fs.writeFileSync(`${folder}/nginx.conf`, `
      daemon off; master_process off; pid pid; events {}
      http {
        access_log off; ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path temp;`).join(" ")}
        server {
          listen 127.0.0.1:${port} ssl; ssl_certificate ${env.CERTIFICATE}; ssl_certificate_key ${env.CERTIFICATE};
          location /tools/gate/ { proxy_pass ${this.url}/; proxy_http_version 1.1; proxy_buffering off; proxy_read_timeout 6m; }
          location = /tools/gate { proxy_pass ${this.url}/; }
          location / { return 404; }
        }
      }`);
    const proxy = spawn(env.NGINX, ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "ignore" });
    this.t.after(() => stop(proxy, "SIGKILL"));
    await eventually("nginx listens", () => {
      if (proxy.exitCode !== null) assert.fail(fs.readFileSync(`${folder}/error.log`, "utf8"));
      return fs.existsSync(`${folder}/pid`);
    });
    return `https://127.0.0.1:${port}/tools/gate/`;
  }
}

// The browser may resolve no name, so it can reach only the servers under test.
const browser = chromium.launch({ executablePath: env.CHROMIUM, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
after(async () => (await browser).close());

// Fails the test on a script error, a breach of the page's own policy or a request to anywhere but below url.
async function visit(t, url, options = {}) {
  const context = await (await browser).newContext({ viewport: desk, ignoreHTTPSErrors: true, timezoneId: "Asia/Seoul", ...options });
  const page = await context.newPage(), problems = [];
  page.setDefaultTimeout(patience);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => message.type() === "error" && !/Failed to load resource/.test(message.text()) && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url.split("#")[0]) || problems.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

async function signIn(page, token = tokenOf("ops")) {
  await page.getByLabel("Admin token").fill(token);
  await page.getByLabel("Admin token").press("Enter");
}

async function open(t, url, options) {
  const page = await visit(t, url, options);
  await signIn(page);
  await page.locator("#state .badge").waitFor();
  return page;
}

const button = (scope, name) => scope.getByRole("button", { name });
const sees = (scope, selector, hasText) => scope.locator(selector, { hasText }).first().waitFor();
const textsOf = (page, selector) => page.locator(selector).allInnerTexts();

// Returns once the page has shown an answer that it asked for after this call.
async function refreshed(page) {
  for (let i = 0; i < 2; i++) await page.waitForRequest(/admin\/status/);
}

async function press(page, name, label = name) {
  await button(page, name).click();
  await button(page.getByRole("dialog"), label).click();
}

async function filter(page, values) {
  for (const [name, value] of Object.entries(values)) {
    const field = page.locator(`.filters [name=${name}]`);
    await (await field.evaluate((element) => element.tagName) === "SELECT" ? field.selectOption(value) : field.fill(value));
  }
  await loadsList(page, () => button(page, "Show").click());
}

async function loadsList(page, act) {
  await Promise.all([page.waitForResponse(/admin\/runs\?/), act()]);
  await page.locator("#past:not(:has-text('Loading…'))").waitFor();
}

// Whether the middle of the element is on the screen with nothing over it.
const inView = (locator) => locator.evaluate((element) => {
  const { x, y, width, height } = element.getClientRects()[0];
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
});

// Checks that the page fits both widths, and keeps pictures of it if they are wanted.
async function look(page, name, fullPage = true) {
  const before = page.viewportSize();
  for (const [device, size] of Object.entries({ phone, desk })) {
    await page.setViewportSize(size);
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} scrolls sideways on a ${device}`);
    for (const colorScheme of env.PICTURES ? ["dark", "light"] : []) {
      await page.emulateMedia({ colorScheme });
      if (fullPage) await page.evaluate(() => scrollTo(0, 0));
      await page.screenshot({ path: `${env.PICTURES}/${name}-${device}-${colorScheme}.png`, fullPage, caret: "initial" });
    }
  }
  await page.setViewportSize(before);
}

module.exports = {
  assert, test, env, fs, Site, sleeper, denied, markup, tokenOf, phone, desk, eventually,
  visit, signIn, open, button, sees, textsOf, refreshed, press, filter, loadsList, inView, look,
};
