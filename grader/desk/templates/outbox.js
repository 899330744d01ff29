// The outbox holds each command until the desk has answered it, which it does once the command is on the disk.
// It lies in the browser's storage, so a closed tab or a killed desk loses nothing: the next page sends what is left.

const MILLISECONDS_BETWEEN_LOOKS = 1000;
const MILLISECONDS_TO_ANSWER = 60000;
const MOST_IN_ONE_REQUEST = 20;

const $ = (selector) => document.querySelector(selector);
const words = (name) => $("#words").dataset[name];
const randomName = () => [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");
const PAGE_ID = randomName();
const newId = () => `${PAGE_ID}.${randomName()}`;

// What this browser keeps for this class.
const kept = {
  name: (key) => `${$("#page").dataset.folder} ${key}`,
  get: (key) => JSON.parse(localStorage.getItem(kept.name(key))),
  set: (key, value) => localStorage.setItem(kept.name(key), JSON.stringify(value)),
  remove: (key) => localStorage.removeItem(kept.name(key)),
  all: (kind) => Object.keys(localStorage).filter((key) => key.startsWith(kept.name(kind))).map((key) => JSON.parse(localStorage[key])),
};

const outbox = {
  // An entry has the `command` to send, a `label` and a `link` for the marker, and once it is refused a `problem`.
  entries: [],
  awaited: new Map(),
  base: "",
  trouble: "",
  lastTime: 0,
  isSending: false,
  isDue: false,
  timer: null,

  get pending() {
    return this.entries.filter((entry) => !entry.problem);
  },

  start() {
    this.base = $("#page").dataset.base;
    kept.set("base", this.base);
    this.entries = kept.all("command").sort((one, other) => one.time - other.time);
    this.sync();
  },

  // Its promise gives the desk's answer, or null if the desk cannot be reached for now.
  add(command, about = {}) {
    this.lastTime = Math.max(Date.now(), this.lastTime + 1);
    const entry = { ...about, command: { id: newId(), ...command }, time: this.lastTime };
    this.entries.push(entry);
    kept.set(`command ${entry.command.id}`, entry);
    const answer = new Promise((resolve) => this.awaited.set(entry.command.id, resolve));
    this.sync();
    return answer;
  },

  remove(entry) {
    this.entries = this.entries.filter((each) => each !== entry);
    kept.remove(`command ${entry.command.id}`);
    queueMicrotask(() => this.show());
  },

  // Waits until everything is saved, or cannot be.
  async settle() {
    while (this.pending.length && !this.trouble) await new Promise((resolve) => setTimeout(resolve, 10));
  },

  // One request is on its way at a time, so commands arrive in order.
  async sync() {
    this.isDue = true;
    this.show();
    if (this.isSending) return;
    clearTimeout(this.timer);
    this.isSending = true;
    try {
      do await this.exchange();
      while ((this.isDue || this.pending.length) && !this.trouble);
    } finally {
      this.isSending = false;
      this.timer = setTimeout(() => this.sync(), MILLISECONDS_BETWEEN_LOOKS);
    }
  },

  async exchange() {
    this.isDue = false;
    const [sent, asker] = [this.pending.slice(0, MOST_IN_ONE_REQUEST), marking];
    const reply = await this.post({ commands: sent.map((entry) => entry.command), place: asker?.place() });
    for (const entry of reply ? sent : this.pending) {
      const outcome = reply?.outcomes[entry.command.id] ?? null;
      if (outcome?.error) kept.set(`command ${entry.command.id}`, Object.assign(entry, { problem: outcome }));
      else if (outcome) this.remove(entry);
      if (outcome?.notice) say(outcome.notice);
      this.awaited.get(entry.command.id)?.(outcome);
      this.awaited.delete(entry.command.id);
    }
    if (reply) showStatus(reply.status);
    if (reply && asker && asker === marking) asker.hear(reply.news);
    else if (reply) follow(reply.revision);
    this.show();
  },

  async post(request) {
    try {
      const response = await fetch(`${this.base}sync`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(request),
        signal: AbortSignal.timeout(MILLISECONDS_TO_ANSWER),
      });
      const reply = response.ok ? await response.json() : null;
      const isExplained = response.status === 500 && response.headers.get("Content-Type").startsWith("text/plain");
      this.trouble = reply ? "" : isExplained ? await response.text() : words("unreachable");
      if (response.status === 403) this.moveTo(kept.get("base"));
      return reply;
    } catch {
      this.trouble = words("unreachable");
      return null;
    }
  },

  // The desk was started again, and its new link has been opened in another tab.
  moveTo(base) {
    history.replaceState(history.state, "", location.href.replace(this.base, base));
    for (const link of document.links) link.setAttribute("href", link.getAttribute("href").replace(this.base, base));
    this.base = base;
  },

  show() {
    $("#trouble").hidden = !this.trouble;
    setText($("#trouble"), this.pending.length ? `${words("unsaved")}: ${this.pending.length}. ${this.trouble}` : this.trouble);
    if (this.trouble) showStatus({ state: "failed", text: words("outOfDate"), warning: $("#warning").textContent });
    const refused = this.entries.filter((entry) => entry.problem);
    const ids = refused.map((entry) => entry.command.id).join();
    if ($("#refused").dataset.ids !== ids) $("#refused").replaceChildren(...refused.map((entry) => this.notice(entry)));
    $("#refused").dataset.ids = ids;
    marking?.showSaving();
  },

  notice(entry) {
    const notice = $("#refusal").content.cloneNode(true);
    const [link, mine, dismiss] = notice.querySelectorAll("a, button");
    link.textContent = entry.label;
    link.href = this.base + entry.link;
    notice.querySelector("span").textContent = entry.problem.error;
    mine.hidden = entry.problem.theirs === undefined;
    mine.onclick = () => this.insist(entry);
    dismiss.onclick = () => {
      this.remove(entry);
      marking?.acknowledge(entry);
    };
    return notice;
  },

  // Sends again, in order, all that another marker's change to this cell stopped.
  insist({ command: { whose, item, kind }, problem: { theirs } }) {
    for (const entry of this.entries.filter(({ problem }) => problem?.theirs !== undefined)) {
      const { command, problem, ...about } = entry;
      if (command.whose !== whose || command.item !== item || command.kind !== kind) continue;
      this.remove(entry);
      this.add({ ...command, seen: theirs }, about).then((outcome) => outcome && !outcome.error && drafts.forget(about.form));
    }
  },
};

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function showStatus({ state, text, warning }) {
  setText($("#status"), text);
  $("#status").className = `soft ${state}`;
  setText($("#warning"), warning);
  $("#warning").hidden = !warning;
}

function say(text) {
  $("#notice").textContent = text;
  $("#notice").hidden = false;
  clearTimeout(say.timer);
  say.timer = setTimeout(() => ($("#notice").hidden = true), 8000);
}

addEventListener("beforeunload", (event) => {
  marking?.commit();
  if (outbox.pending.length) event.preventDefault();
});
