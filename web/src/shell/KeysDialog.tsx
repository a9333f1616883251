// The dialog that lists the keyboard shortcuts.

import { Dialog } from "../ui/parts";
import { KEYS } from "./keys";

const SYMBOLS: Record<string, string> = { ArrowDown: "↓", ArrowUp: "↑" };

export function KeysDialog() {
  return (
    <Dialog title="Keys">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section className="dialog-body keys" aria-label="All keys" tabIndex={0}>
        {Object.entries(KEYS).map(([group, bindings]) => (
          <div key={group}>
            <h3>{group}</h3>
            <dl>
              {bindings.map(([does, keys]) => (
                <div key={does}>
                  <dt>{does}</dt>
                  <dd>
                    {Object.keys(keys).map((key) => (
                      <kbd key={key}>{SYMBOLS[key] ?? key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </div>
        ))}
      </section>
    </Dialog>
  );
}
