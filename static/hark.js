// Conveniences only: every page works without this file.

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
