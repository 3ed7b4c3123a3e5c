// The inbox's keys, and verdicts without a page load. It only sends the page's own forms.

import { fetchPage, isTyping, onKeys } from "./keys.js";

const POLL_MILLISECONDS = 3000;
const TOAST_MILLISECONDS = 8000;
const [inbox, list, details, toast] = ["inbox", "items", "details", "toast"].map((id) => document.getElementById(id));

const rows = () => [...list.querySelectorAll("li[data-item]:not([hidden])")];
const rowOf = (id) => list.querySelector(`li[data-item="${id}"]`);
const paneOf = (id) => details.querySelector(`[data-item="${id}"]`);
const ticked = () => rows().filter((row) => row.querySelector(":checked"));

let current = list.querySelector("[aria-current]")?.dataset.item;
let toastTimer;
const leaving = new Set(); // judged here, and not yet confirmed by the server
let undoable = [];

// Requests go one at a time, so that an undo follows its verdict, and no old list replaces a new.
let lastRequest = Promise.resolve();
let requestsWaiting = 0;

function inTurn(request) {
  requestsWaiting++;
  lastRequest = lastRequest
    .then(request)
    .catch(() => {})
    .finally(() => requestsWaiting--);
}

function show(id, { focus = true } = {}) {
  const left = id === current ? null : rowOf(current);
  if (left?.matches(".overtaken:not([hidden])") && !hasTyping(paneOf(current))) {
    paneOf(current).remove();
    left.remove();
  }
  current = id;
  for (const pane of details.children) pane.hidden = pane.dataset.item !== id;
  for (const row of list.querySelectorAll("li[data-item]")) {
    if (row.dataset.item === id) row.setAttribute("aria-current", "true");
    else row.removeAttribute("aria-current");
  }
  if (!focus || !id) return;
  rowOf(id).querySelector("a").focus({ preventScroll: true });
  const isBeside = list.offsetTop === details.offsetTop;
  (isBeside ? rowOf(id) : details).scrollIntoView({ block: "nearest" });
}

function move(step) {
  const next = rows()[rows().indexOf(rowOf(current)) + step];
  if (next) show(next.dataset.item);
}

function say(message, canUndo = false) {
  toast.hidden = false;
  toast.querySelector("p").textContent = message;
  toast.querySelector("button").hidden = !canUndo;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MILLISECONDS);
}

function warn(pane, message) {
  pane.querySelector(".notice")?.remove();
  const notice = Object.assign(document.createElement("p"), { className: "notice notice-error", textContent: message });
  notice.setAttribute("role", "alert");
  pane.prepend(notice);
}

async function post(address, body) {
  try {
    const response = await fetch(address, { method: "POST", body, headers: { Accept: "application/json" } });
    return await response.json();
  } catch {
    return { isUnsent: true, message: "Hark did not take that. Check your connection, and that you are still signed in." };
  }
}

// Move on at once, and come back only if the server refuses.
function judge(ids, address, body) {
  const at = rows().indexOf(rowOf(current));
  const next = [...rows().slice(at), ...rows().slice(0, at).reverse()].find((row) => !ids.includes(row.dataset.item));
  const verdict = { items: ids.map((id) => ({ id, row: rowOf(id), pane: paneOf(id) })) };
  undoable.push(verdict);
  for (const { id, row } of verdict.items) {
    leaving.add(id);
    row.hidden = true;
  }
  show(next?.dataset.item);
  inTurn(async () => {
    const reply = await post(address, body);
    for (const { id, pane } of verdict.items) {
      const row = rowOf(id);
      if (!leaving.delete(id)) continue; // it is being undone already
      if (reply.done && !reply.refused.includes(row.querySelector("input")?.value)) {
        row.remove();
        pane.remove();
      } else {
        row.hidden = false;
        warn(pane, reply.message);
        if (!isTyping(document.activeElement)) show(id);
      }
    }
    verdict.undo = reply.undo;
    if (!reply.undo) undoable = undoable.filter((each) => each !== verdict);
    say(reply.message, Boolean(reply.undo));
    if (requestsWaiting === 1) await refresh({ always: true });
  });
}

// The items return at once too, so that the next key is meant for them.
function undo() {
  const verdict = undoable.pop();
  if (!verdict) return say("There is nothing to undo.");
  for (const { id, row, pane } of verdict.items) {
    leaving.delete(id);
    if (!rowOf(id)) place(row, rowOf(current));
    if (!paneOf(id)) details.append(pane);
    rowOf(id).hidden = false;
    for (const box of rowOf(id).querySelectorAll("input")) box.checked = false;
    for (const question of pane.querySelectorAll("details")) question.open = false;
  }
  show(verdict.items[0]?.id ?? current);
  inTurn(async () => {
    if (!verdict.undo) return;
    const body = new FormData();
    body.set("csrfmiddlewaretoken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    body.set("items", verdict.undo);
    const reply = await post(inbox.dataset.undo, body);
    if (reply.isUnsent) undoable.push(verdict);
    say(reply.message, undoable.length > 0);
    if (requestsWaiting === 1) await refresh({ always: true });
  });
}

function place(row, before) {
  if (before) before.before(row);
  else (list.querySelector("ul") ?? list.insertBefore(document.createElement("ul"), list.firstChild)).prepend(row);
}

// What someone is reading or has typed in is never swapped, so a verdict is on the text they saw.
async function refresh({ always = false } = {}) {
  const address = new URL(location.href);
  if (!always) address.searchParams.set("unless", inbox.dataset.state);
  const page = await fetchPage(address);
  if (!page || requestsWaiting > 1) return; // a newer request will bring a newer list
  inbox.dataset.state = page.getElementById("inbox").dataset.state;
  const isInUse = (pane) => pane.dataset.item === current || leaving.has(pane.dataset.item) || hasTyping(pane);
  const kept = new Map([...details.children].filter(isInUse).map((pane) => [pane.dataset.item, rowOf(pane.dataset.item)]));
  const wasTicked = ticked().map((row) => row.dataset.item);
  const hadFocus = list.contains(document.activeElement);

  list.replaceChildren(...page.getElementById("items").childNodes);
  for (const pane of [...details.children]) if (!kept.has(pane.dataset.item)) pane.remove();
  details.append(...[...page.getElementById("details").children].filter((pane) => !kept.has(pane.dataset.item)));
  for (const [id, row] of kept) if (!rowOf(id)) keepOvertaken(row);
  for (const id of leaving) rowOf(id).hidden = true;
  for (const id of wasTicked) rowOf(id)?.querySelector("input")?.setAttribute("checked", "");
  for (const id of ["yours", "sections", "views"]) document.getElementById(id)?.replaceChildren(...page.getElementById(id).childNodes);
  show(current ?? rows()[0]?.dataset.item, { focus: false });
  if (hadFocus) rowOf(current)?.querySelector("a").focus({ preventScroll: true });
}

function hasTyping(pane) {
  return [...pane.querySelectorAll("input[type=text], textarea")].some((field) => field.value !== field.defaultValue);
}

function keepOvertaken(row) {
  const newer = list.querySelector(`li[data-record="${row.dataset.record}"]`);
  const pane = paneOf(row.dataset.item);
  row.classList.add("overtaken");
  place(row, newer);
  if (!pane.querySelector(".notice")) {
    warn(pane, newer ? "A newer revision has replaced this one. It is next in the list." : "This is no longer waiting here. Someone may have judged it.");
  }
}

function press(event) {
  const control = paneOf(current)?.querySelector(`[data-key="${event.key}"]`);
  if (event.repeat || !control) return;
  if (!control.matches("summary")) return control.click();
  control.parentElement.open = true;
  const field = control.parentElement.querySelector("input[type=text]");
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}

function tickAll() {
  const boxes = [...list.querySelectorAll("li:not([hidden]) > input:not([data-conflict])")];
  const isAll = boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = !isAll;
}

const inList = (step) => (event) => list.contains(event.target) && move(step);

onKeys({
  j: () => move(1),
  k: () => move(-1),
  ArrowDown: inList(1),
  ArrowUp: inList(-1),
  a: (event) => (ticked().length ? document.getElementById("bulk").requestSubmit() : press(event)),
  e: press,
  r: press,
  s: press,
  o: press,
  x: () => rowOf(current)?.querySelector("input")?.click(),
  X: tickAll,
  c: (event) => event.repeat || document.getElementById("confirm")?.requestSubmit(),
  u: undo,
});

inbox.addEventListener("submit", (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  const ids = form.id === "bulk" ? ticked().map((row) => row.dataset.item) : [form.closest("[data-item]").dataset.item];
  if (!ids.length) return say("Tick the reports to accept first.");
  judge(ids, submitter?.getAttribute("formaction") ?? form.getAttribute("action"), new FormData(form, submitter));
});

document.getElementById("views").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const body = new FormData(form);
  const keys = body.get("items").split(" ");
  const ids = rows().filter((row) => keys.includes(row.querySelector("input")?.value));
  form.remove();
  judge(ids.map((row) => row.dataset.item), form.getAttribute("action"), body);
});

details.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  const question = target.closest("details.ask");
  if (question && key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
  if (question && key === "Escape") {
    question.open = false;
    if (rowOf(current).matches(".overtaken")) question.querySelector("form").reset();
    show(current);
  }
});

// The second click of two would land on the next item.
details.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());

list.addEventListener("click", (event) => {
  const link = event.target.closest("li[data-item] > a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  show(link.parentElement.dataset.item);
});

toast.querySelector("button").addEventListener("click", undo);
inbox.classList.add("scripted");
setInterval(() => !document.hidden && !requestsWaiting && inTurn(refresh), POLL_MILLISECONDS);
