// Guards against repeated actions, such as those of a double click.

const underWay = new Set<string>();

/** Does the work, unless work of the same name is still under way. */
export async function once(name: string, work: () => Promise<unknown>) {
  if (underWay.has(name)) return;
  underWay.add(name);
  try {
    await work();
  } finally {
    underWay.delete(name);
  }
}

const CONTROLS = "button, summary, input[type=checkbox], label:has([type=checkbox])";

/**
 * Ignores the second click of a double click. It would repeat the first, or hit another control
 * that has moved under the pointer. A control with `data-repeats` accepts quick clicks.
 */
export function dropSecondClick(event: MouseEvent) {
  const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
  if (event.detail < 2 || !control || control.hasAttribute("data-repeats")) return;
  event.preventDefault();
  event.stopPropagation();
}
