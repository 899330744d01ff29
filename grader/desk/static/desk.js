"use strict";
// Saves are sent one after the other, and nothing leaves a page until they have all been taken.

const SECONDS_BETWEEN_LOOKS = 3;
const MILLISECONDS_AFTER_TYPING = 700;
const trouble = document.querySelector("#trouble");
const status = document.querySelector("#status");
const mark = document.querySelector("#mark");

// Returns the answer, or null once it has said why there is none. `retry` sends the form again over another marker's.
async function send(form, data, retry) {
  let answer = { error: trouble.dataset.unreachable };
  try {
    const address = form.getAttribute("action") ?? location.href;
    answer = await (await fetch(address, { method: "POST", body: new URLSearchParams(data) })).json();
  } catch {
    // The message is already there.
  }
  trouble.hidden = !answer.error;
  trouble.querySelector("p").textContent = answer.error ?? "";
  for (const button of trouble.querySelectorAll("button")) button.hidden = !answer.theirs;
  trouble.querySelector("#theirs").onclick = () => {
    saving.forget();
    location.reload();
  };
  trouble.querySelector("#mine").onclick = () => {
    form.elements.seen.value = answer.theirs;
    retry();
  };
  return answer.error ? null : answer;
}

const saving = {
  edits: 0,
  saved: 0,
  typedWith: null, // while typed points are unsaved, the comments that stood when they were typed
  queue: Promise.resolve(),
  timer: null,

  get isDone() {
    return this.saved === this.edits;
  },

  changed(delay = 0) {
    this.edits += 1;
    this.say("saving");
    clearTimeout(this.timer);
    if (delay) this.timer = setTimeout(() => this.flush(), delay);
    else this.flush();
  },

  async flush() {
    clearTimeout(this.timer);
    await (this.queue = this.queue.then(() => (this.isDone ? null : this.save())));
    return this.isDone;
  },

  async save() {
    const [edits, data, points] = [this.edits, new FormData(mark), mark.querySelector("#points")];
    if (this.typedWith) data.set("points", points.value);
    for (const comment of this.typedWith ?? []) data.append("typed_with", comment);
    const answer = await send(mark, data, () => this.flush());
    if (!answer) return this.say("unsaved");
    this.saved = edits;
    for (const seen of document.getElementsByName("seen")) seen.value = answer.seen;
    mark.elements.start.value = answer.start;
    document.querySelector("progress").value = answer.marked;
    document.querySelector(".marked-count").textContent = answer.marked;
    if (this.isDone) {
      if (!this.typedWith || document.activeElement !== points) points.value = answer.points;
      this.typedWith = null;
      this.say("saved");
    }
  },

  pointsWereTyped() {
    this.typedWith = new FormData(mark).getAll("comments");
  },

  forget() {
    this.saved = this.edits;
  },

  say(state) {
    const label = mark.querySelector("#saved");
    label.textContent = mark.dataset[state];
    label.classList.toggle("unsaved", state === "unsaved");
  },
};

mark?.addEventListener("input", ({ target }) => {
  if (target.id === "points") saving.pointsWereTyped();
  saving.changed(target.type === "checkbox" ? 0 : MILLISECONDS_AFTER_TYPING);
});

mark?.addEventListener("focusout", () => saving.flush());

// A PDF that was clicked in would keep the keys to itself.
for (const frame of document.querySelectorAll("#answer iframe")) {
  frame.addEventListener("mouseleave", () => frame.blur());
}

for (const button of document.querySelectorAll("[data-points]")) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // after a click of the mouse, Enter goes on to the next answer
    const deducting = "isFull" in button.dataset ? mark.querySelectorAll("[data-deducts]") : [];
    for (const comment of deducting) comment.checked = false;
    mark.querySelector("#points").value = button.dataset.points;
    saving.pointsWereTyped();
    saving.changed();
  });
}

async function submit(form, button) {
  if (form.ariaBusy || !(await saving.flush())) return;
  form.ariaBusy = "true";
  const answer = await send(form, new FormData(form, button), () => submit(form, button));
  if (answer?.waits) {
    status.textContent = status.dataset.waiting;
    await fetch(`${status.dataset.url}?wait`).catch(() => null);
  }
  if (!answer) form.ariaBusy = null;
  else if (answer.go && answer.go !== location.pathname) location.assign(answer.go);
  else location.reload();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target === mark) document.querySelector("#next-unmarked").click();
  else submit(event.target, event.submitter);
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([target])");
  if (!link || saving.isDone) return;
  event.preventDefault();
  if (await saving.flush()) location.assign(link.href);
});

addEventListener("beforeunload", (event) => {
  if (!saving.isDone) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input:not([type=checkbox], [type=radio])");
  if (event.key === "Escape") event.target.blur();
  const isItsOwnKey = event.key === "Enter" && event.target.matches("a, button, summary");
  if (isTyping || isItsOwnKey || event.altKey) return;
  // On a French keyboard, the keys of the digits give other signs.
  const sign = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key;
  const key = event.ctrlKey || event.metaKey ? `Ctrl+${sign}` : sign;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea, input:not([type=checkbox])")) {
    control.focus();
    if (control.id === "points") control.select();
  } else if (!event.repeat || control.matches("a")) {
    control.click();
  }
});

setInterval(async () => {
  try {
    const query = new URLSearchParams({ place: status.dataset.place });
    const answer = await (await fetch(`${status.dataset.url}?${query}`)).json();
    status.textContent = answer.text;
    status.className = `soft ${answer.state}`;
  } catch {
    // A save will say so.
  }
}, 1000 * SECONDS_BETWEEN_LOOKS);
