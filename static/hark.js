// Conveniences only: every page works without this file.

document.cookie = `hark_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

if (navigator.clipboard) {
  for (const snippet of document.querySelectorAll(".snippet")) {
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

for (const question of document.querySelectorAll("details.ask")) {
  question.addEventListener("toggle", () => {
    if (question.open) question.querySelector("input[type=text]").focus();
  });
}

if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 1500);

// One box that stands for all those below it
for (const group of document.querySelectorAll("[data-ticks]")) {
  const [all, ...each] = group.querySelectorAll("input[type=checkbox]");
  group.addEventListener("change", ({ target }) => {
    if (target === all) for (const box of each) box.checked = all.checked;
    const ticked = each.filter((box) => box.checked).length;
    if (ticked === 0) all.checked = false;
    all.indeterminate = ticked > 0 && ticked < each.length;
  });
}
