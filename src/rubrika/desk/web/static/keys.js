// What a key press means, whatever the keyboard's layout.

// Returns a lower-case letter, a digit, "/", "enter" and so on; nothing while typing or with a modifier held.
export function keyOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return "";
  if (event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) return "";
  // A key that is marked with what is wanted comes first: Czech and German keyboards swap Y and Z.
  if (/^[a-z0-9/]$/i.test(event.key)) return event.key.toLowerCase();
  // Otherwise its place tells: Russian has other letters, and Czech has letters on the row of digits.
  const place = /^(?:Key|Digit)(\w)$/.exec(event.code)?.[1] ?? (event.code === "Slash" ? "/" : event.key);
  return place.toLowerCase();
}

// Presses the control that has the key as its data-key: the nearest to the current choice, if there are several.
export function pressControl(event) {
  const key = keyOf(event);
  if (!key || (key === "enter" && event.target.matches("a, button, summary"))) return;
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const scheme = document.querySelector("[data-choice].current")?.closest("[data-scheme]");
  const control = (event.target.closest("[data-scheme]") ?? scheme)?.querySelector(selector) ?? document.querySelector(selector);
  if (!control) return;
  event.preventDefault();
  const { top, bottom } = control.getBoundingClientRect();
  if (control.matches("[type=search]")) control.focus();
  // A button that is out of sight is shown first, with what it is about.
  else if (control.matches("button") && (bottom < 0 || top > innerHeight)) (control.closest("li") ?? control).scrollIntoView({ block: "center" });
  else if (!event.repeat) control.click(); // a key held down must not decide one document after another
}
