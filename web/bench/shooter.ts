// Takes four screenshots of each state of the page: light and dark, wide and narrow.

import type { Page } from "@playwright/test";

export const WIDE = { width: 1440, height: 896 };
const NARROW = { width: 390, height: 800 };

/**
 * Returns a function that takes a state's screenshots. Its `arrange` argument brings the state back
 * into view after the window is resized.
 */
export const shooter = (page: Page) => async (name: string, arrange?: () => Promise<unknown>) => {
  for (const [size, viewport] of Object.entries({ narrow: NARROW, wide: WIDE })) {
    await page.setViewportSize(viewport);
    await page.waitForTimeout(300);
    await arrange?.();
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      await page.waitForTimeout(200);
      await page.screenshot({ path: `test-results/${name}-${size}-${colorScheme}.png` });
    }
  }
};
