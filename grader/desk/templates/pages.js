// Goes from page to page without leaving the script, sends forms through the outbox, and keeps an open page current.

const MILLISECONDS_BETWEEN_REFRESHES = 1500;
const SECONDS_IN_A_YEAR = 365 * 86400;

// What was typed in a form and not yet saved, with what the form then showed. It outlives the page.
const drafts = {
  name: (id) => `draft ${id}`,
  has: (form) => form.nodeName === "FORM" && kept.get(drafts.name(form.id)) !== null,
  save: (form) => kept.set(drafts.name(form.id), Object.fromEntries(new FormData(form))),

  forget(id) {
    kept.remove(drafts.name(id));
    document.getElementById(id)?.reset();
  },

  restore() {
    for (const form of [...document.forms].filter(drafts.has)) {
      for (const [name, value] of Object.entries(kept.get(drafts.name(form.id)))) {
        const isAsThePageShowsIt = name === "out_of" || name === "version";
        if (form.elements.namedItem(name) && !isAsThePageShowsIt) form.elements.namedItem(name).value = value;
      }
      form.closest("details")?.setAttribute("open", "");
    }
  },
};

const here = () => (location.pathname + location.search).slice(outbox.base.length);

async function load(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(MILLISECONDS_TO_ANSWER) });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.querySelector("#page")) throw new Error(text);
  return { page, address: response.url + new URL(address, location).hash };
}

function go(address, isANewStep = true) {
  marking?.commit();
  return keys.holdDuring(async () => {
    await outbox.settle();
    const loaded = await load(address);
    if (isANewStep) history.pushState(null, "", loaded.address);
    document.title = loaded.page.title;
    document.body.className = "";
    marking = null;
    $("#page").replaceWith(loaded.page.querySelector("#page"));
    scrollTo(0, 0);
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
    mount();
    return true;
  });
}

function mount() {
  drafts.restore();
  arrangeTable();
  for (const listing of document.querySelectorAll(".listing")) {
    listing.scrollTop = (listing.querySelector("mark, .marked")?.offsetTop ?? 0) - listing.clientHeight / 3;
  }
  marking = $("#marking") ? new Marking($("#marking")) : null;
}

async function refresh() {
  const [shown, { page }] = [$("#page"), await load(location.href)];
  if (shown !== $("#page")) return;
  morph(shown, page.querySelector("#page"));
  arrangeTable();
}

async function follow(revision) {
  if (marking || keys.holds || follow.isBusy || revision === $("#page").dataset.revision) return;
  follow.isBusy = true;
  await refresh().catch(() => null);
  setTimeout(() => (follow.isBusy = false), MILLISECONDS_BETWEEN_REFRESHES);
}

// Makes a node like a fresh one, and leaves alone the focus, what is unfolded, and any form with a draft.
function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) node.nodeValue = fresh.nodeValue;
  if (node.isEqualNode(fresh) || drafts.has(node)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" && !fresh.open) continue;
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== fresh.getAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
  }
  const unmatched = new Set(node.childNodes);
  let next = node.firstChild;
  for (const child of [...fresh.childNodes]) {
    const isItsTwin = (old) => old.nodeName === child.nodeName && old.id === child.id;
    let twin = next;
    while (twin && !isItsTwin(twin)) twin = child.id ? twin.nextSibling : null;
    if (twin) {
      next = twin.nextSibling;
      unmatched.delete(twin);
      morph(twin, child);
    } else {
      node.insertBefore(child, next);
    }
  }
  for (const old of unmatched) if (!drafts.has(old)) old.remove();
}

// Returns whether the desk took it.
async function send(command, about = {}) {
  const outcome = await outbox.add(command, { label: document.title, link: here(), ...about });
  if (!outcome || outcome.error) return false;
  if (about.form) drafts.forget(about.form);
  if (outcome.go) await go(outcome.go, outcome.go !== location.pathname);
  else if (!marking) await refresh();
  return true;
}

function submit(form, button) {
  for (const earlier of outbox.entries.filter((entry) => entry.problem && entry.form === form.id)) outbox.remove(earlier);
  const command = Object.fromEntries(new FormData(form, button));
  document.activeElement.blur();
  keys.holdDuring(() => send(command, { form: form.id }));
}

function remember(name, value) {
  document.cookie = `${name}=${encodeURIComponent(value)}; path=/; max-age=${SECONDS_IN_A_YEAR}; samesite=strict`;
}

const BUTTONS = {
  undo: () => marking?.revert("undo") || keys.holdDuring(() => send({ do: "undo" })),
  redo: () => marking?.revert("redo") || keys.holdDuring(() => send({ do: "redo" })),
  names(button) {
    marking?.commit();
    marking?.showAddress();
    remember("blind", button.value);
    go(location.href, false);
  },
};

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (marking) marking.submit(event.target);
  else submit(event.target, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "signature") remember("signed", target.value);
  else if (target.form && target.form.id !== "mark" && isAField(target)) drafts.save(target.form);
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("a[href], button, input[type=checkbox]");
  if (!control) return;
  if (event.detail && !control.matches("a")) control.blur(); // after a click of the mouse, Enter is the page's again
  if (control.dataset.button) BUTTONS[control.dataset.button](control);
  if (control.target === "file") document.body.className = "with-a-file";
  const isInternal = control.matches("a:not([target], [href^='#'])") && control.pathname.startsWith(outbox.base);
  if (!isInternal || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (control.matches("[data-download]")) outbox.settle().then(() => location.assign(control.href));
  else go(control.href);
});

// A step within a page, as to a line's counterpart, loads nothing.
addEventListener("popstate", () => location.hash || go(location.href, false));

document.addEventListener("DOMContentLoaded", () => {
  outbox.start();
  mount();
});

keys.holdDuring(() => new Promise((resolve) => document.addEventListener("DOMContentLoaded", () => resolve(true))));
