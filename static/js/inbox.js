// The inbox's keys, and verdicts without a page load. It only sends the page's own forms.

import { fetchPage, isTyping, onKeys } from "./keys.js";
import { post } from "./sending.js";
import { carry, discard, hasTyping, typedIn } from "./typing.js";

const POLL_MILLISECONDS = 3000;
const TOAST_MILLISECONDS = 8000;
const READING_MILLISECONDS = 700; // a key that comes sooner was meant for the card as it was
const GLANCE_MILLISECONDS = 400; // and one that comes sooner after a verdict, for the card before
const [inbox, list, details, toast] = ["inbox", "items", "details", "toast"].map((id) => document.getElementById(id));

const rows = () => [...list.querySelectorAll("li[data-item]:not([hidden])")];
const rowOf = (id) => list.querySelector(`li[data-item="${id}"]`);
const paneOf = (id) => details.querySelector(`[data-item="${id}"]`);
const ticked = () => rows().filter((row) => row.querySelector(":checked"));

let current = list.querySelector("[aria-current]")?.dataset.item;
let toastTimer;
let cameUpAt = 0; // when a card last came up by itself
const leaving = new Set(); // judged here, and not yet confirmed by the server
let undoable = [];
let carried; // the card whose text is on its way to the full form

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
  if (left?.matches(".overtaken:not([hidden])") && !hasTyping(paneOf(current)) && !left.querySelector(":checked")) {
    paneOf(current).remove();
    left.remove();
  }
  if (id !== current) details.scrollTop = 0;
  current = id;
  for (const pane of details.children) pane.hidden = pane.dataset.item !== id;
  for (const row of list.querySelectorAll("li[data-item]")) {
    if (row.dataset.item === id) row.setAttribute("aria-current", "true");
    else row.removeAttribute("aria-current");
  }
  if (!focus || !id) return;
  rowOf(id).querySelector("a").focus({ preventScroll: true });
  const isBeside = list.offsetTop === details.offsetTop;
  if (isBeside) rowOf(id).scrollIntoView({ block: "nearest" });
  const { top } = details.getBoundingClientRect();
  if (top < 0 || top > innerHeight) details.scrollIntoView({ block: "start" });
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

function warn(pane, message, choices = []) {
  const make = (tag, fields) => Object.assign(document.createElement(tag), fields);
  const notice = make("div", { className: "notice notice-error", role: "alert" });
  const buttons = make("div", { className: "actions" });
  for (const [textContent, onclick] of choices) buttons.append(make("button", { className: "button small", type: "button", textContent, onclick }));
  notice.append(make("p", { textContent: message }), ...(choices.length ? [buttons] : []));
  pane.querySelector(":scope > .notice")?.remove();
  pane.prepend(notice);
}

function refuse(pane, reply) {
  pane.dataset.refusal = reply.message;
  pane.dataset.inDoubt = reply.isInDoubt ? "yes" : "";
  delete pane.dataset.overtaken;
  warn(pane, reply.message, reply.isSignedOut ? [["Sign in", () => open(location.href)]] : []);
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
  cameUpAt = Date.now();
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
        if (!reply.isUnsent) for (const box of row.querySelectorAll("input")) box.checked = false;
        refuse(pane, reply);
        if (isTyping(document.activeElement)) continue;
        show(id);
        cameUpAt = Date.now();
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
    for (const name of ["overtaken", "refusal"]) delete pane.dataset[name];
    for (const question of pane.querySelectorAll("details")) question.open = false;
    for (const reason of pane.querySelectorAll("[name=reason]")) reason.value = "";
  }
  show(verdict.items[0]?.id ?? current);
  inTurn(async () => {
    if (!verdict.undo) return;
    const body = new FormData();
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
  const isInDoubt = details.querySelector("[data-in-doubt=yes]");
  if (!always && !isInDoubt) address.searchParams.set("unless", inbox.dataset.state);
  const page = await fetchPage(address);
  if (!page || requestsWaiting > 1) return; // a newer request will bring a newer list
  inbox.dataset.state = page.getElementById("inbox").dataset.state;
  if (page.getElementById("inbox").dataset.page === "1") address.searchParams.delete("page");
  address.searchParams.delete("unless");
  if (address.searchParams.get("page") !== new URL(location.href).searchParams.get("page")) history.replaceState(null, "", address);

  const wasTicked = ticked().map((row) => row.dataset.item);
  const isInUse = (pane) => [current, ...leaving, ...wasTicked].includes(pane.dataset.item) || hasTyping(pane);
  const kept = new Map([...details.children].filter(isInUse).map((pane) => [pane.dataset.item, rowOf(pane.dataset.item)]));
  const hadFocus = list.contains(document.activeElement);

  list.replaceChildren(...page.getElementById("items").childNodes);
  for (const pane of [...details.children]) if (!kept.has(pane.dataset.item)) pane.remove();
  for (const pane of [...page.getElementById("details").children]) {
    const old = paneOf(pane.dataset.item);
    if (!old) details.append(pane);
    else if (old.dataset.beside !== pane.dataset.beside) renew(old, pane);
    if (old?.dataset.inDoubt) refuse(old, { message: "It is still waiting, so that was not saved. Send it again." });
  }
  for (const [id, row] of kept) if (!rowOf(id)) keepOvertaken(row);
  for (const id of leaving) rowOf(id).hidden = true;
  for (const id of wasTicked) rowOf(id)?.querySelector("input")?.setAttribute("checked", "");
  for (const id of ["yours", "sections", "views", "own"]) document.getElementById(id)?.replaceChildren(...page.getElementById(id).childNodes);
  if (!current) cameUpAt = Date.now();
  show(current ?? rows()[0]?.dataset.item, { focus: false });
  if (hadFocus) rowOf(current)?.querySelector("a").focus({ preventScroll: true });
}

// The same revision, with other rules beside it. Its forms, and what is typed in them, stay.
function renew(pane, newer) {
  pane.dataset.beside = newer.dataset.beside;
  pane.querySelector(".padded").replaceWith(newer.querySelector(".padded"));
  for (const input of pane.querySelectorAll("[name=beside]")) input.value = newer.dataset.beside;
  if (pane.dataset.item === current) pane.dataset.renewedAt = Date.now();
}

function keepOvertaken(row) {
  const newer = list.querySelector(`li[data-record="${row.dataset.record}"]:not(.overtaken)`);
  const pane = paneOf(row.dataset.item);
  const state = newer?.dataset.item ?? "gone";
  row.classList.add("overtaken");
  place(row, newer);
  if (pane.dataset.overtaken === state && pane.querySelector(".notice")) return;
  pane.dataset.overtaken = state;

  const gone = pane.dataset.inDoubt ? "It has left the list, so it most likely was. Its page shows the verdict." : "This is no longer waiting here.";
  const message = [pane.dataset.refusal, newer ? "A newer revision has replaced this one. It is next in the list." : gone];
  const choices = hasTyping(pane) ? [newer && ["Move my text to the newer revision", () => moveTyping(pane, state)], ["Discard my text", () => drop(pane)]] : [];
  delete pane.dataset.inDoubt;
  warn(pane, message.filter(Boolean).join(" "), choices.filter(Boolean));
  if (row.querySelector(":checked")) {
    const ref = row.querySelector(".ref").textContent;
    say(`${ref} ${newer ? "has been revised" : "has left the list"} since you selected it, and will not be accepted.`, undoable.length > 0);
  }
}

function moveTyping(pane, id) {
  const field = carry(pane, paneOf(id));
  show(id);
  field?.focus();
}

function drop(pane) {
  discard(pane);
  const row = rowOf(pane.dataset.item);
  const next = rows()[rows().indexOf(row) + 1] ?? rows().findLast((each) => each !== row);
  show(next?.dataset.item);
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

// Why an acceptance must wait, if the card cannot have been read as it is now.
function whyUnread(pane) {
  if (Date.now() - pane.dataset.renewedAt < READING_MILLISECONDS) return "The rules beside this one have just changed. Read them, then accept it.";
  if (Date.now() - cameUpAt < GLANCE_MILLISECONDS) return "This one had only just come up, so it was not accepted.";
}

// A verdict takes the card away, and with it what is typed in its other forms.
function holdsOtherText(pane, form, submitter) {
  const field = typedIn(pane).find((each) => each.form !== form);
  if (!field) return false;
  const goOn = () => {
    for (const other of pane.querySelectorAll("form")) if (other !== form) other.reset();
    form.requestSubmit(submitter);
  };
  show(pane.dataset.item);
  warn(pane, "You have typed something here that this would not save.", [["Discard my text, and go on", goOn]]);
  field.closest("details").open = true;
  field.focus();
  return true;
}

function tickAll() {
  const boxes = [...list.querySelectorAll("li:not([hidden]) > input:not([data-conflict])")];
  const isAll = boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = !isAll;
}

// Beside the list, a long card scrolls by itself.
const scrollCard = (direction) => () => {
  const before = details.scrollTop;
  details.scrollTop += direction * details.clientHeight * 0.8;
  return details.scrollTop !== before;
};

const inList = (step) => (event) => list.contains(event.target) && move(step);

onKeys({
  j: () => move(1),
  k: () => move(-1),
  ArrowDown: inList(1),
  ArrowUp: inList(-1),
  PageDown: scrollCard(1),
  PageUp: scrollCard(-1),
  a: (event) => (ticked().length ? document.getElementById("bulk").requestSubmit() : press(event)),
  e: press,
  r: press,
  f: press,
  n: press,
  s: press,
  o: press,
  x: () => rowOf(current)?.querySelector("input")?.click(),
  X: tickAll,
  c: (event) => event.repeat || document.getElementById("confirm")?.requestSubmit(),
  u: undo,
});

inbox.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (submitter?.name === "carry") return void (carried = form.closest("[data-item]"));
  event.preventDefault();
  const ids = form.id === "bulk" ? ticked().map((row) => row.dataset.item) : [form.closest("[data-item]").dataset.item];
  if (!ids.length) return say("Select the reports first.");
  const isAcceptance = form.id !== "bulk" && form.querySelector("[data-key=a]");
  const reason = isAcceptance && whyUnread(paneOf(ids[0]));
  if (reason) return warn(paneOf(ids[0]), reason);
  if (ids.some((id) => holdsOtherText(paneOf(id), form, submitter))) return;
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

addEventListener("beforeunload", (event) => {
  const isAtRisk = (pane) => pane !== carried && !leaving.has(pane.dataset.item) && hasTyping(pane);
  if ([...details.children].some(isAtRisk)) event.preventDefault();
});
toast.querySelector("button").addEventListener("click", undo);
inbox.classList.add("scripted");
setInterval(() => !document.hidden && !requestsWaiting && inTurn(refresh), POLL_MILLISECONDS);
