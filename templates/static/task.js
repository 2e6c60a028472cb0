// Keys for the choices. The pages work the same without this.
const hint = document.getElementById("keys");
if (hint) hint.hidden = !matchMedia("(pointer: fine)").matches;
const questions = [...document.querySelectorAll("#task .asked")];

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.tagName === "TEXTAREA") return;
  if (key === "Enter" && event.repeat) event.preventDefault(); // a held key must not answer
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !/^[a-z1-9]$/i.test(key)) return;
  const unanswered = questions.find((each) => !each.querySelector(":checked"));
  const question = target.closest(".asked") ?? unanswered ?? questions.at(-1);
  const choice = question?.querySelector(`[data-key="${key.toLowerCase()}"]`);
  if (!choice) return;
  event.preventDefault();
  choice.checked = true;
  const amount = question.querySelector("[type=number]");
  if (amount && !amount.value) return amount.focus();
  // Focus stays in the form, so that Enter sends it.
  const next = questions[questions.indexOf(question) + 1]?.querySelector("input, textarea");
  (next ?? amount ?? choice).focus();
});
