// Keys act in the order in which they were pressed. While a page is on its way, they wait for it.

const EDITING_KEYS = ["Enter", "Tab", "Escape", "Backspace", "ArrowLeft", "ArrowRight"];
const isAField = (element) => element.matches("textarea, input:not([type=checkbox], [type=radio])");

const keys = {
  waiting: [],
  holds: 0,

  // If `work` fails to bring the page that the keys were meant for, they are not used on another.
  async holdDuring(work) {
    this.holds += 1;
    document.documentElement.ariaBusy = "true";
    const hasArrived = await work().catch(() => false);
    this.holds -= 1;
    if (!hasArrived && this.waiting.splice(0).length) say(words("keysUnused"));
    if (!this.holds) document.documentElement.ariaBusy = null;
    while (!this.holds && this.waiting.length) {
      const stroke = this.waiting.shift();
      if (!this.act(stroke)) this.imitate(stroke);
    }
  },

  nameOf({ key, code, ctrlKey, metaKey, shiftKey }) {
    // On a French keyboard, the keys of the digits give other signs. Caps Lock changes nothing.
    const sign = code.match(/^Digit(\d)$/)?.[1] ?? (key.length === 1 ? key.toLowerCase() : key);
    return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${sign}` : sign;
  },

  // Returns whether the key was the desk's own.
  act(stroke) {
    const [name, focused] = [this.nameOf(stroke), document.activeElement];
    if (name === "Escape") focused.blur();
    if (isAField(focused) || (name === "Enter" && focused.matches("a, button, summary"))) return false;
    const controls = [...document.querySelectorAll("[data-key]:not([hidden], [hidden] *)")];
    const control = controls.find((each) => each.dataset.key.split(" ").includes(name));
    if (!control) return false;
    if (control.type === "radio") {
      const chosen = document.querySelector(`[name=${control.name}]:checked`) ?? control;
      chosen.checked = true;
      chosen.focus();
    } else if (isAField(control)) {
      control.focus();
      if (control.id === "points") control.select();
      else control.setSelectionRange(control.value.length, control.value.length);
    } else if (!stroke.repeat || name.startsWith("Arrow")) {
      control.click();
    }
    return true;
  },

  // Does for a key that has waited what the browser would have done.
  imitate({ key, pasted, ctrlKey, metaKey, shiftKey }) {
    const focused = document.activeElement;
    if (key === "Tab") {
      const stops = [...document.querySelectorAll("a[href], button, input, textarea, summary")].filter((each) => each.offsetParent);
      const stop = stops[stops.indexOf(focused) + (shiftKey ? -1 : 1)];
      stop?.focus();
      if (stop?.matches("input")) stop.select();
    } else if (!isAField(focused)) {
      if (key === "Enter" && focused !== document.body) focused.click();
    } else if (key === "Enter") {
      if (focused.matches("textarea")) document.execCommand("insertLineBreak");
      else focused.form?.requestSubmit([...focused.form.elements].find((each) => each.type === "submit"));
    } else if (key === "Backspace") {
      document.execCommand("delete");
    } else if (key.startsWith("Arrow")) {
      getSelection().modify("move", key === "ArrowLeft" ? "backward" : "forward", "character");
    } else if (!ctrlKey && !metaKey) {
      document.execCommand("insertText", false, pasted ?? key);
    }
  },
};

document.addEventListener("keydown", (event) => {
  // AltGr, which some systems report as Ctrl and Alt, only chooses a sign.
  const choosesASign = event.getModifierState("AltGraph");
  const { key, code, shiftKey, metaKey, repeat } = event;
  const stroke = { key, code, shiftKey, metaKey, repeat, ctrlKey: event.ctrlKey && !choosesASign };
  if (!key || event.isComposing || (event.altKey && !choosesASign)) return;
  const isTheBrowsers = stroke.ctrlKey || metaKey ? !/^[yz]$/i.test(key) : [...key].length > 1 && !EDITING_KEYS.includes(key);
  if (isTheBrowsers) return;
  if (keys.holds) keys.waiting.push(stroke);
  if (keys.holds || keys.act(stroke)) event.preventDefault();
});

document.addEventListener("paste", (event) => {
  if (!keys.holds) return;
  event.preventDefault();
  keys.waiting.push({ key: "", code: "", pasted: event.clipboardData.getData("text") });
});
