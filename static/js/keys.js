// Single-key shortcuts, which stand back while someone types, and can be switched off.

export const isTyping = (element) => element.matches("input:not([type=checkbox]), textarea, select");

export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const isOff = localStorage.getItem("hark-keys") === "off";
    if (isTyping(event.target) || isOff || event.ctrlKey || event.metaKey || event.altKey) return;
    if (Object.hasOwn(actions, event.key) && actions[event.key](event) !== false) event.preventDefault();
  });
}

export async function fetchPage(address) {
  const response = await fetch(address);
  if (response.status !== 200 || response.redirected) return null;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
