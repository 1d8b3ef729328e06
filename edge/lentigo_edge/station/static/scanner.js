// A barcode scanner is a keyboard that types faster than any person, and ends with Enter or Tab.
// On any page a scan starts a capture for that patient. Left alone, its Enter would press the
// button that has the focus, and could save a photo to the patient before.
const IN_A_FIELD = { gapMs: 60, Enter: 3, Tab: 3 };
// Nobody types at a button, so there a slow scanner or a short id is a scan too.
const ELSEWHERE = { gapMs: 500, Enter: 1, Tab: 3 };
let typed = "";
let lastAt = -Infinity;
let leaving = false;

addEventListener("keydown", (event) => {
  if (event.key.length > 1 && event.key !== "Enter" && event.key !== "Tab") return;
  const scan = event.target.matches("select, input:not([type=file])") ? IN_A_FIELD : ELSEWHERE;
  const inIdField = event.target.id === "patient";
  if (event.repeat || event.timeStamp - lastAt > scan.gapMs) [typed, leaving] = ["", false];
  lastAt = event.timeStamp;
  if (leaving) {
    event.preventDefault();
  } else if (event.key.length === 1) {
    if (event.key === " " && typed && !inIdField) event.preventDefault();
    typed = (typed + event.key).trimStart();
  } else if (typed.length >= scan[event.key]) {
    event.preventDefault();
    const form = document.getElementById("scan");
    form.elements.patient.value = inIdField ? event.target.value : typed;
    form.submit();
    leaving = true;
  } else {
    typed = "";
  }
}, { capture: true });
