const list = document.getElementById("items");
const form = list.closest("form"); // MTurk's batch site may have put its own in place of ours
const query = new URLSearchParams(location.search);
const assignment = query.get("assignmentId");
for (const field of form.querySelectorAll("[name=assignmentId]")) field.value = assignment;
if (query.get("turkSubmitTo") === "https://workersandbox.mturk.com") {
  form.action = "https://workersandbox.mturk.com/mturk/externalSubmit";
}
if (!assignment || assignment === "ASSIGNMENT_ID_NOT_AVAILABLE") {
  document.getElementById("preview").hidden = false;
  for (const control of form.elements) control.disabled = true;
}

// Each annotator gets a coin of their own for a pair's sides, which a reload does not toss again.
for (const swapped of list.querySelectorAll("[name^=swapped_][type=hidden]")) {
  let coin = 0;
  for (const letter of `${swapped.name} ${assignment}`) {
    coin = Math.imul(coin ^ (coin >>> 15) ^ letter.charCodeAt(0), 0x9e3779b1);
  }
  if (coin >= 0) continue;
  const item = swapped.closest(".item");
  const [a, b] = item.querySelectorAll(".sides dd");
  [a.textContent, b.textContent] = [b.textContent, a.textContent];
  for (const choices of item.querySelectorAll(".preference")) {
    const [a, b] = choices.querySelectorAll("input");
    [a.value, b.value] = [b.value, a.value];
  }
  swapped.value = "yes";
}

// Each annotator gets an order of their own.
for (let left = list.children.length; left > 0; left--) {
  list.append(list.children[Math.floor(Math.random() * left)]);
}

// A reported item needs no answer.
const needed = new Set(list.querySelectorAll("[required]"));
form.addEventListener("change", (event) => {
  if (event.target.tagName !== "SELECT") return;
  for (const input of event.target.closest(".item").querySelectorAll("input, textarea")) {
    input.required = needed.has(input) && !event.target.value;
  }
});
