// Sends the form as it changes and shows the answer. Only markup that the server escaped becomes HTML.
"use strict";

const form = document.querySelector("form");
const [result, status, choices, brief] = ["result", "status", "choices", "brief"].map((id) => document.getElementById(id));
const downloads = document.querySelectorAll("[data-download]");
let figure = "", measure, newData, timer, pending;

async function send(what, signal) {
  const upload = form.querySelector("[type=file]");
  if (upload?.files[0]?.size > upload?.dataset.limit) {
    throw { field: upload.name, error: `the page takes files of up to ${upload.dataset.limit / 1e6} MB; use the command line` };
  }
  const body = new FormData(form);
  body.set("figure", figure);
  const response = await fetch(`${form.getAttribute("action")}/${what}`, { method: "POST", body, signal });
  if (!response.ok) throw await response.json();
  return response;
}

function clearProblems() {
  form.querySelectorAll(".error").forEach((line) => (line.textContent = ""));
  form.querySelectorAll("[aria-invalid]").forEach((input) => input.removeAttribute("aria-invalid"));
  if (!form.elements.pick?.value) choices.replaceChildren();
}

function showProblem(problem) {
  clearProblems();
  const input = problem.field && form.elements[problem.field];
  const text = problem.error ?? "no answer came; is bayeside serve still running, and the file unchanged since you chose it?";
  document.getElementById(`e-${input ? problem.field : ""}`).textContent = text[0].toUpperCase() + text.slice(1);
  input?.setAttribute?.("aria-invalid", "true");
  if (input?.closest?.("details")) input.closest("details").open = true;
}

function offer(results) {
  clearProblems();
  status.textContent = brief.textContent = results.some(({ pick }) => pick)
    ? "The text holds several results. Which one do you mean?"
    : "None of the text's results can be read. Each needs an estimate with its interval.";
  results.forEach(({ pick, text }) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: text, disabled: !pick });
    button.addEventListener("click", () => {
      form.elements.pick.value = pick;
      newData = true;
      for (const other of choices.children) other.ariaPressed = other === button;
      update();
    });
    choices.append(button);
  });
}

// A table that can be read in several ways: each button fills in the fields that settle the matter.
function ask(question, options) {
  clearProblems();
  status.textContent = brief.textContent = `${question[0].toUpperCase()}${question.slice(1)}. Choose one:`;
  for (const { settings, text } of options) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    button.addEventListener("click", () => {
      for (const [name, value] of settings) {
        const input = form.elements[name];
        input.value = input.tagName === "TEXTAREA" ? `${input.value}\n${value}`.trim() : value;
        input.closest("details")?.setAttribute("open", "");
      }
      newData = true;
      update();
    });
    choices.append(button);
  }
}

// A threshold or a direction set for one measure means something else, or nothing, for the next.
function forgetSettings() {
  const set = ["better", "threshold", "community", "margin", "between"].map((name) => form.elements[name]).filter((input) => input?.value);
  set.forEach((input) => (input.value = ""));
  return set.length > 0;
}

function outdate() {
  clearTimeout(timer);
  pending?.abort();
  result.classList.add("stale");
}

async function update() {
  outdate();
  const { signal } = (pending = new AbortController());
  const slow = setTimeout(() => (status.textContent = "Working…"), 700);
  try {
    const markup = await (await send("answer", signal)).text();
    const refocus = document.activeElement.dataset.figure;
    clearProblems();
    result.innerHTML = markup;
    const answer = result.querySelector(".answer"), before = measure;
    measure = answer.dataset.measure;
    if (newData && before && measure !== before && forgetSettings()) return update();
    newData = false;
    brief.textContent = answer.textContent;
    result.classList.remove("stale");
    status.textContent = "";
    if (refocus) result.querySelector("[aria-pressed=true]")?.focus();
  } catch (problem) {
    if (signal.aborted) return;
    result.replaceChildren(); // an old answer must not stand beside new input
    brief.textContent = "";
    status.textContent = "There is no answer yet: see the message in the form.";
    if (problem.choices) offer(problem.choices);
    else if (problem.options) ask(problem.error, problem.options);
    else showProblem(problem);
  } finally {
    clearTimeout(slow);
    downloads.forEach((button) => (button.disabled = !result.childElementCount));
  }
}

form.addEventListener("input", ({ target }) => {
  target.dataset.own = "yes";
  newData = ["result", "analysis", "where"].includes(target.name);
  // The example's threshold, or its direction of benefit, would be a guess about the user's own data.
  for (const name of target.dataset.clears.split(" ").filter(Boolean)) {
    if (!form.elements[name].dataset.own) form.elements[name].value = "";
  }
  // What was said about one file's rows and columns says nothing about the next file's.
  for (const name of target.type === "file" ? ["where", "analysis", "column", "meant", "treated", "control", "sheet"] : []) {
    if (form.elements[name]) form.elements[name].value = "";
  }
  outdate();
  timer = setTimeout(update, 250);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  update();
});

result.addEventListener("click", ({ target }) => {
  if (!target.dataset.figure) return;
  figure = target.dataset.figure;
  update();
});

downloads.forEach((button) =>
  button.addEventListener("click", async () => {
    const name = button.dataset.download, label = button.textContent;
    if (button.ariaBusy) return;
    Object.assign(button, { textContent: "Preparing…", ariaBusy: "true" });
    try {
      const href = URL.createObjectURL(await (await send(name)).blob());
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch (problem) {
      showProblem(problem);
    } finally {
      Object.assign(button, { textContent: label, ariaBusy: null });
    }
  }),
);

update();
