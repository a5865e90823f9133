// Drives one Firefox page for tests/firefox.py: a call a line on standard input, its answer on standard output.

import { createInterface } from "node:readline";
import puppeteer from "puppeteer-core";

const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: process.argv[2],
  extraPrefsFirefox: { "ui.prefersReducedMotion": 1, "network.dns.disabled": true },
});
let page;
const errors = [];

const calls = {
  async open(viewport, firstScript) {
    page = await (await browser.createBrowserContext()).newPage();
    page.setDefaultTimeout(0);
    page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
    page.on("pageerror", (error) => errors.push(String(error)));
    await page.setViewport(viewport);
    await page.evaluateOnNewDocument(new Function(firstScript));
  },
  close: () => page.browserContext().close(),
  goto: async (address) => void await page.goto(address),
  reload: async () => void await page.reload(),
  evaluate: (expression) => page.evaluate(expression),
  viewport: (size) => page.setViewport(size),
  click: (selector) => page.click(selector),
  mouse: (action, ...details) => page.mouse[action](...details),
  key: (key) => page.keyboard.press(key),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...details] = JSON.parse(line);
  const answer = await calls[name](...details).then((value) => ({ value }), (error) => ({ failure: String(error) }));
  console.log(JSON.stringify({ ...answer, errors: errors.splice(0) }));
}
await browser.close();
