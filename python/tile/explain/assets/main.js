// The heading and the tabs. A tab is drawn when it is first opened.

const tabs = [
  ["code", "Code", showCode, true],
  ["remarks", "Remarks", showRemarks, true],
  ["schedule", "Schedule", showSchedule, report.kernels.some(({ schedule }) => schedule.length)],
  ["passes", "Passes", showPasses, report.passes.length],
  ["fragments", "Fragments", showFragments, report.kernels.some(({ fragments }) => fragments.length)],
  ["shared", "Shared memory", showShared, report.kernels.some(({ shared }) => shared.length)],
]
  .filter((tab) => tab[3])
  .map(([id, title, show]) => ({
    show,
    link: element("a", { href: `#${id}` }, title),
    section: element("section", { id }),
  }));

function openTab() {
  const chosen = tabs.find(({ link }) => link.hash === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    tab.section.hidden = tab !== chosen;
    tab.link.ariaCurrent = tab === chosen ? "page" : null;
  }
  if (!chosen.section.hasChildNodes()) chosen.show(chosen.section);
}

document.title = `${report.name}: tile explain`;
document.querySelector("h1").append(report.name);
document
  .getElementById("facts")
  .append([report.target, ...(report.kernels.length === 1 ? report.kernels[0].facts : [])].join(" · "));
document.querySelector("nav").append(...tabs.map(({ link }) => link));
document.querySelector("main").append(...tabs.map(({ section }) => section));
addEventListener("hashchange", openTab);
openTab();
