// The page on which answers are marked. It knows the whole class's marks for its question, so a key never waits:
// it moves at once, or becomes a command for the answer that the marker is at. Until the desk has answered, the page
// shows what the command expects. Points are worked out by the desk alone.

const MILLISECONDS_AFTER_TYPING = 700;
const MILLISECONDS_TO_NOTICE = 1500;
const MILLISECONDS_IN_A_FRAME = 50;
const ANSWERS_AHEAD = 4;
const MOST_PANES = 40;

let marking = null;

// A PDF that was clicked in would keep the keys to itself.
setInterval(() => {
  if (!document.activeElement?.matches("#answer iframe")) return;
  document.activeElement.blur();
  focus();
}, MILLISECONDS_IN_A_FRAME);

class Marking {
  constructor(root) {
    this.root = root;
    this.question = root.dataset.question;
    this.comments = []; // in the order of their keys. One that is removed leaves its key unused.
    this.stacks = { undo: [], redo: [] };
    this.panes = new Map();
    this.edit = null; // the field that has been typed in and not yet saved
    this.learn(JSON.parse(root.dataset.news));
    delete root.dataset.news;
    this.panes.set(this.paneName(root.dataset.first), { html: $("#answer").innerHTML });
    this.shownPane = this.paneName(root.dataset.first);
    root.addEventListener("click", (event) => this.click(event.target));
    $("#mark").addEventListener("input", (event) => this.typed(event.target));
    $("#mark").addEventListener("focusout", () => this.commit());
    this.moveTo(root.dataset.first);
  }

  // What the desk says, and what the page asks it.

  place() {
    return { question: this.question, key: this.key, listing: this.listing, since: this.since, isByFigure: location.search.includes("figure") };
  }

  learn(news) {
    if (news.order) [this.order, this.answers] = [news.order, {}];
    Object.assign(this.answers, news.answers);
    Object.assign(this, { listing: news.listing, since: news.since, outOf: news.outOf, full: news.full, others: news.others });
    const unsaved = outbox.pending.map(({ command }) => command.do === "new comment" && command.comment);
    for (const comment of this.comments) comment.isGone = !unsaved.includes(comment.id);
    for (const comment of news.comments) {
      const known = this.comments.find(({ id }) => id === comment.id);
      if (known) Object.assign(known, comment, { isGone: false });
      else this.comments.push(comment);
    }
  }

  hear(news) {
    if (!news) return go(outbox.base);
    this.learn(news);
    if (this.key && !this.answers[this.key]) return this.moveTo(null);
    // A key that was meant for what the page showed before must not count for what it shows now.
    const [shown, key] = [this.shown, this.key];
    if (key && JSON.stringify(shown) !== JSON.stringify({ ...shown, ...this.grounds(key) })) {
      say(words("changed"));
      setTimeout(() => this.answers[key] && Object.assign(shown, this.grounds(key)), MILLISECONDS_TO_NOTICE);
    }
    this.showAddress();
    this.show();
  }

  // The work, the answer and the points that a mark is given for.
  grounds(key) {
    return { version: this.answers[key].version, passage: this.answers[key].passage, out_of: this.outOf };
  }

  // The answers as they will be once everything is saved.
  expected() {
    const pending = outbox.pending.filter(({ command, expects }) => expects && command.item === this.question);
    const views = { ...this.answers };
    for (const { command, expects } of pending) {
      if (views[command.whose]) views[command.whose] = { ...views[command.whose], ...expects };
    }
    return views;
  }

  // Moving.

  moveTo(key) {
    this.commit();
    if (this.root.contains(document.activeElement)) document.activeElement.blur();
    [this.last, this.key] = [this.key ?? this.last, key];
    if (key) this.shown = { seen: this.answers[key].seen, ...this.grounds(key) };
    this.show();
    scrollTo(0, 0);
    outbox.sync();
  }

  // Past either end there is no answer, so that the next key cannot land on the one just left.
  step(by) {
    this.moveTo(this.key ? (this.order[this.order.indexOf(this.key) + by] ?? null) : this.answers[this.last] ? this.last : null);
  }

  // The unmarked answers that no other marker has open or has kept, going round.
  unmarkedAhead() {
    const [views, at] = [this.expected(), this.order.indexOf(this.key)];
    const unmarked = [...this.order.slice(at + 1), ...this.order.slice(0, Math.max(at, 0))].filter((key) => !views[key].isMarked);
    const taken = new Set(this.others.flatMap(({ answers }) => answers));
    return unmarked.filter((key) => !taken.has(key));
  }

  next() {
    this.commit();
    if (this.key) this.moveTo(this.unmarkedAhead()[0] ?? null);
    else go($("#question-link").href);
  }

  // Marking.

  give(command, change, label) {
    const { points, hasPoints, comments, note, isMarked, stale, notices } = this.expected()[this.key];
    const before = { points, hasPoints, comments, note, isMarked, stale };
    const after = { ...before, stale: command.do === "note" ? stale : "", ...change };
    after.isMarked = !after.stale && (after.hasPoints || after.comments.length > 0);
    const changesNothing = JSON.stringify(after) === JSON.stringify(before) && command.do !== "points" && !notices.length;
    if (changesNothing) return null;
    if (command.do === "points" || command.do === "full") this.forgetRefusedPoints();
    const step = { action: newId(), key: this.key, before, after };
    const continued = this.stacks.undo.at(-1);
    if (command.action && continued?.action === command.action) continued.after = after;
    else this.stacks.undo.push(step);
    this.stacks.redo = [];
    this.send({ ...this.shown, out_of: this.outOf, ...command, id: step.action }, this.key, after, label);
    this.show();
    return this.stacks.undo.at(-1).action;
  }

  forgetRefusedPoints() {
    for (const entry of outbox.entries.filter(({ problem }) => problem)) {
      const { command } = entry;
      if (command.do === "points" && command.whose === this.key && command.item === this.question) outbox.remove(entry);
    }
  }

  // The marker has been told of another's mark, so their next key may replace it.
  acknowledge({ command, problem }) {
    if (command.whose === this.key && problem.theirs !== undefined) this.shown.seen = problem.theirs;
  }

  send(command, key, expects, label) {
    const about = { expects, label: `${this.answers[key].name}: ${label}`, link: this.path(key) };
    this.hasSent = true;
    return outbox.add({ ...command, whose: key, item: this.question }, about);
  }

  // Returns false if there is nothing from this visit to take back. The desk then knows what came before.
  revert(way) {
    this.commit();
    const step = this.stacks[way].pop();
    if (!step || !this.answers[step.key]) return false;
    const reversal = { action: newId(), key: step.key, before: step.after, after: step.before };
    this.stacks[way === "undo" ? "redo" : "undo"].push(reversal);
    this.send({ do: way, id: reversal.action, action: step.action }, step.key, reversal.after, words(way)).then(() => {
      // To undo what was refused is to discard it.
      for (const entry of outbox.entries.filter(({ command, problem }) => problem && command.id === step.action)) outbox.remove(entry);
    });
    this.moveTo(step.key);
    return true;
  }

  click(target) {
    const control = target.closest("[data-does], [name=comment]");
    if (!control) return;
    this.commit();
    const { does } = control.dataset;
    if (does === "next") return this.next();
    if (does === "back" || does === "forward") return this.step(does === "back" ? -1 : 1);
    if (!this.key) return;
    const view = this.expected()[this.key];
    const label = control.closest("label")?.querySelector(".grow").textContent ?? control.firstChild.textContent.trim();
    if (does === "full") {
      const free = view.comments.filter((given) => this.comments.find(({ id }) => id === given)?.deduction === "0");
      this.give({ do: "full" }, { points: this.full, hasPoints: true, comments: free }, label);
    } else if (does === "zero") {
      this.give({ do: "points", points: "0" }, { points: "0", hasPoints: true }, label);
    } else if (does === "keep") {
      this.give({ do: "confirm mark" }, {}, label);
    } else {
      const [comment, clear] = [control.value, view.comments.includes(control.value)];
      const comments = clear ? view.comments.filter((id) => id !== comment) : [...view.comments, comment];
      this.give({ do: "comment", comment, clear }, { points: "…", comments }, label);
    }
  }

  submit(form) {
    if (form.id === "mark") return this.next();
    const { text, points } = Object.fromEntries(new FormData(form));
    if (!this.key || !text.trim()) return form.elements.text.focus();
    const comment = randomName();
    this.comments.push({ id: comment, text, deduction: points.trim().replace(/^[-−]/, "") || "0" });
    const comments = [...this.expected()[this.key].comments, comment];
    const action = this.give({ do: "new comment", comment, text, points }, { points: "…", comments }, `${text} (${points})`);
    this.written = { action, text, points };
    drafts.forget(form.id);
    document.activeElement.blur();
  }

  // Points are saved when their field is left, so a half-typed number never counts. A note is also saved as it is typed.
  typed(field) {
    if (!isAField(field)) return;
    const begun = this.edit?.field === field ? this.edit : { field, action: "", out_of: this.shown.out_of };
    this.edit = { ...begun, isSaved: false };
    clearTimeout(this.timer);
    if (field.id === "note") this.timer = setTimeout(() => this.save(), MILLISECONDS_AFTER_TYPING);
    this.showSaving();
  }

  save() {
    const { edit } = this;
    if (!edit || edit.isSaved || !this.key || !this.answers[this.key]) return;
    edit.isSaved = true;
    const typed = edit.field.value;
    // If the question's points changed just as these were typed, they may be out of either.
    const maximum = { out_of: edit.out_of, is_doubtful: edit.out_of !== this.outOf };
    if (edit.field.id === "note") edit.action = this.give({ do: "note", text: typed, action: edit.action }, { note: typed }, typed) ?? edit.action;
    else this.give({ do: "points", points: typed, ...maximum }, { points: typed, hasPoints: typed.trim() !== "" }, typed);
  }

  commit() {
    clearTimeout(this.timer);
    this.save();
    this.edit = null;
    this.showSaving();
  }

  // Showing.

  path(key) {
    return `question/${encodeURIComponent(this.question)}/${key}`;
  }

  showAddress() {
    const address = outbox.base + this.path(this.key ?? this.last) + location.search;
    if (address !== location.pathname + location.search && !keys.holds) history.replaceState(null, "", address);
  }

  show() {
    const views = this.expected();
    const [view, marked] = [views[this.key], Object.values(views).filter((each) => each.isMarked).length];
    Object.assign($("progress"), { max: this.order.length, value: marked });
    setText($(".progress .points"), `${marked} / ${this.order.length}`);
    setText($("#whose"), view?.name ?? "");
    for (const part of this.root.querySelectorAll("#answer, #mark, .new-comment")) part.hidden = !view;
    $("#end").hidden = Boolean(view);
    setText($("#end p"), words(marked === this.order.length ? "allMarked" : "noneLeft"));
    if (view) this.showMark(view);
    if (view) this.showPane();
    this.showSaving();
  }

  showMark(view) {
    for (const [field, value] of [[$("#points"), view.points], [$("#note"), view.note]]) {
      if (this.edit?.field === field || field.value === value) continue;
      field.value = value;
      if (field === document.activeElement && field.id === "points") field.select();
    }
    setText($("#full"), this.full);
    $("#stale").hidden = !view.stale;
    setText($("#stale span"), view.stale);
    const company = this.others.filter(({ answers }) => answers[0] === this.key).map(({ name }) => words("company").replace("…", name));
    setText($("#notices"), [...company, ...view.notices].join("\n"));
    $("#notices").hidden = !$("#notices").textContent;
    this.comments.forEach((comment, at) => this.showComment(comment, at, view.comments.includes(comment.id)));
    this.giveBackARefusedComment();
  }

  showComment({ id, text, deduction, isGone }, at, isGiven) {
    const list = $("#comments");
    if (!list.children[at]) list.append($("#comment").content.cloneNode(true));
    const [box, key, label, cost] = list.children[at].children;
    // The key of a comment that has gone still acts, so that the marker is told.
    list.children[at].classList.toggle("gone", Boolean(isGone));
    Object.assign(box, { value: id, checked: isGiven });
    box.dataset.key = key.textContent = at < 9 ? String(at + 1) : "";
    key.hidden = at >= 9;
    setText(label, text);
    setText(cost, deduction === "0" ? "0" : `−${deduction}`);
  }

  giveBackARefusedComment() {
    const form = $(".new-comment");
    const isRefused = outbox.entries.some(({ command, problem }) => problem && problem.theirs === undefined && command.id === this.written?.action);
    if (!isRefused || form.elements.text.value || form.contains(document.activeElement)) return;
    [form.elements.text.value, form.elements.points.value, this.written] = [this.written.text, this.written.points, null];
    drafts.save(form);
  }

  showSaving() {
    const hasFailed = outbox.entries.some(({ problem }) => problem) || (outbox.trouble && outbox.pending.length);
    const isTyping = this.edit && !this.edit.isSaved;
    const isSaving = outbox.pending.length || (isTyping && this.edit.field.id === "note");
    const state = hasFailed ? "unsaved" : isSaving ? "saving" : isTyping ? "typing" : this.hasSent ? "saved" : "";
    const label = this.root.querySelector("#saved");
    setText(label, state && words(state));
    label.className = `soft ${state}`;
  }

  paneName(key) {
    return `${key} ${this.answers[key].version} ${this.answers[key].passage}`;
  }

  showPane() {
    const [name, at] = [this.paneName(this.key), this.order.indexOf(this.key)];
    const wanted = [this.key, ...this.unmarkedAhead().slice(0, ANSWERS_AHEAD), this.order[at + 1], this.order[at - 1]];
    for (const key of wanted.filter((each) => each && !this.panes.has(this.paneName(each)))) this.fetchPane(key);
    const html = this.panes.get(name)?.html;
    if (this.shownPane === (html ? name : null)) return;
    this.shownPane = html ? name : null;
    if (html) $("#answer").innerHTML = html;
    else $("#answer").textContent = words("loading");
  }

  async fetchPane(key) {
    const [name, pane] = [this.paneName(key), {}];
    this.panes.set(name, pane);
    if (this.panes.size > MOST_PANES) this.panes.delete(this.panes.keys().next().value);
    try {
      const response = await fetch(`${outbox.base}${this.path(key)}/pane`);
      if (!response.ok) throw new Error(response.statusText);
      pane.html = await response.text();
    } catch {
      return this.panes.delete(name); // it is asked for again at the next look
    }
    if (marking === this && this.key === key) this.showPane();
  }
}
