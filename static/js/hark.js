// Conveniences only: every page works without this file.

import "./drafts.js";
import { fetchPage, onKeys } from "./keys.js";
import { addCloseButtons } from "./messages.js";

document.cookie = `hark_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

function addCopyButtons(part) {
  for (const snippet of navigator.clipboard ? part.querySelectorAll(".snippet") : []) {
    const button = Object.assign(document.createElement("button"), {
      className: "button small",
      textContent: "Copy",
      type: "button",
    });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(snippet.querySelector("pre").textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
    snippet.append(button);
  }
}

// Opening a question moves the buttons beside it, so a second click could land on Erase.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest(".actions > a") && event.preventDefault());

addCopyButtons(document);
addCloseButtons();

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.matches("details.ask[open]") && !target.contains(document.activeElement.closest("form"))) {
      target.querySelector("input[type=text]")?.focus();
    }
  },
  true,
);

const [find, keys, keysOff] = ["find", "keys", "keys-off"].map((id) => document.getElementById(id));
if (find) {
  onKeys({ "/": () => find.focus(), "?": () => void keys.togglePopover() });
  find.addEventListener("keydown", ({ key }) => key === "Escape" && find.blur());
  keysOff.checked = localStorage.getItem("hark-keys") === "off";
  keysOff.addEventListener("change", () => localStorage.setItem("hark-keys", keysOff.checked ? "off" : "on"));
}

const sections = document.querySelector("#sections");
const here = sections?.querySelector("[aria-current]");
if (here) sections.scrollLeft = here.offsetLeft - sections.clientWidth / 3;

// The first steps tick themselves. A step that has not changed keeps what is typed in it.
const checklist = document.querySelector("[data-watch]");
const isUnfinished = () => checklist?.querySelector("li:not([data-state=done])");

async function watch() {
  const page = document.hidden ? null : await fetchPage(checklist.dataset.watch).catch(() => null);
  for (const part of checklist.querySelectorAll("[data-state]")) {
    const now = page?.getElementById(part.id);
    if (!now || now.dataset.state === part.dataset.state) continue;
    part.replaceWith(now);
    addCopyButtons(now);
  }
  if (isUnfinished()) setTimeout(watch, 2000);
}

if (isUnfinished()) setTimeout(watch, 2000);

// A check's trial appears once its job has run. The inbox may bring a new card at any time.
async function showTrials() {
  const awaited = document.querySelectorAll("[data-trying]");
  const page = awaited.length && !document.hidden && (await fetchPage(location.href).catch(() => null));
  for (const trial of page ? awaited : []) {
    const now = page.getElementById(trial.id);
    if (now) trial.replaceWith(now);
    else delete trial.dataset.trying;
  }
  setTimeout(showTrials, 2000);
}

setTimeout(showTrials, 2000);

if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 1500);

// One box that stands for all those below it
for (const group of document.querySelectorAll("[data-ticks]")) {
  const [all, ...each] = group.querySelectorAll("input[type=checkbox]");
  group.addEventListener("change", ({ target }) => {
    if (target === all) for (const box of each) box.checked = all.checked;
    const ticked = each.filter((box) => box.checked).length;
    if (ticked === 0) all.checked = false;
    if (ticked === each.length && !group.querySelector("[data-more]")) all.checked = true;
    all.indeterminate = ticked > 0 && ticked < each.length;
  });
}

// A handoff's ticked steps outlast a visit to another page.
for (const box of document.querySelectorAll("input[name=next_steps]")) {
  const name = `hark-tick ${box.getAttribute("form")} ${box.value}`;
  box.checked ||= name in sessionStorage;
  box.addEventListener("change", () => (box.checked ? sessionStorage.setItem(name, "") : sessionStorage.removeItem(name)));
}

// A form whose fields depend on the kind that is chosen
for (const form of document.querySelectorAll("[data-kinds]")) {
  const show = () => {
    for (const input of form.querySelectorAll("[data-for-kinds]")) {
      input.closest(".field").hidden = !input.dataset.forKinds.split(" ").includes(form.kind.value);
    }
  };
  form.kind.addEventListener("change", show);
  window.addEventListener("pageshow", show);
}
