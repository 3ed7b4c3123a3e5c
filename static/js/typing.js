// What a reviewer has typed on a card, which only they may throw away.
export const typedIn = (pane) => [...pane.querySelectorAll("input[type=text], textarea")].filter((field) => field.value !== field.defaultValue);

export const hasTyping = (pane) => typedIn(pane).length > 0;

export function discard(pane) {
  for (const form of pane.querySelectorAll("form")) form.reset();
}

// Into the same fields of another revision's card. What has no place there stays.
export function carry(from, to) {
  let last;
  for (const field of typedIn(from)) {
    const form = to.querySelector(`form[action="${field.form.getAttribute("action")}"]`);
    const twin = form?.elements[field.name];
    if (!twin || twin.value !== twin.defaultValue) continue;
    twin.value = field.value;
    field.value = field.defaultValue;
    last = twin;
  }
  if (last) last.closest("details").open = true;
  return last;
}
