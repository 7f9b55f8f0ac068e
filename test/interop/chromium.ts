import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const QUIET =
  '--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync';

/** Runs the `chromium` on PATH for a test file. Gives the function that opens a page, whose uncaught errors fail the test. */
export function useChromium() {
  let browser;
  beforeAll(async () => {
    const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
    browser = await chromium.launch({ executablePath, args: QUIET.split(' ') });
  });
  afterAll(() => browser?.close());

  return async function openPage(url, options = {}) {
    const page = await browser.newPage(options);
    const crashes = [];
    page.on('pageerror', (error) => crashes.push(error));
    onTestFinished(async () => {
      await page.close();
      expect(crashes).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}
